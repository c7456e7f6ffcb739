# MongoDB for `sam local`. It has no password, so it is published on loopback only.
name: scrapline

services:
  mongodb:
    image: mongo:8.0
    # The image sets this to 0, with which mongod refuses to start on Linux 6.19 to 7.0.13.
    environment: {GLIBC_TUNABLES: glibc.pthread.rseq=1}
    ports: ["127.0.0.1:27017:27017"]
    volumes: [mongodb:/data/db]
    healthcheck:
      test: [CMD, mongosh, --quiet, --eval, "db.runCommand({ping: 1})"]
      interval: 2s
      retries: 30

# The functions' containers join this network, and reach the database as `mongodb`.
networks:
  default:
    name: scrapline

volumes:
  mongodb:
