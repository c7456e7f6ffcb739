# MongoDB for `sam local`. It has no password, so it is published on loopback only.
name: scrapline

services:
  mongodb:
    image: mongo:8.0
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
