# The context is the project's root. Building by hand with buildx needs --provenance=false.
ARG BASE=debian:13-slim

FROM ${BASE} AS system
# libatomic1 is for Playwright's driver. Without a font, Chromium sees no text.
# The Mesa and LLVM that come with libgbm are for a GPU, which Lambda does not have.
RUN apt-get update \
 && apt-get install -y --no-install-recommends \
      ca-certificates chromium-headless-shell fonts-dejavu-core libatomic1 python3 \
 && rm -rf /var/lib/apt/lists/* /var/cache/apt /usr/share/doc /usr/share/man \
      /usr/lib/*/libLLVM* /usr/lib/*/libgallium* /usr/lib/*/libz3* /usr/lib/*/dri

FROM system AS packages
RUN apt-get update && apt-get install -y --no-install-recommends python3-pip
COPY functions/scrape/requirements.txt /tmp/
# botocore describes over 400 services, and this function calls three.
RUN pip install --no-cache-dir --no-deps --only-binary=:all: --target /opt/python -r /tmp/requirements.txt \
 && find /opt/python/botocore/data -mindepth 1 -maxdepth 1 -type d \
      ! -name lambda ! -name s3 ! -name ssm -exec rm -r {} + \
 && python3 -m compileall -qf --invalidation-mode unchecked-hash /opt/python \
 && chmod -R a+rX /opt/python

FROM system
COPY --from=packages /opt/python /opt/python
COPY shared/scrapline /var/task/scrapline
COPY functions/scrape/app.py /var/task/
# Lambda runs this as an arbitrary user, on a read-only root.
RUN python3 -m compileall -q --invalidation-mode unchecked-hash /var/task && chmod -R a+rX /var/task
# The browser itself, not Debian's script in /usr/bin: killing that would orphan the browser,
# and on Lambda nothing reaps orphans. No init could, since Lambda denies prctl and keeps PID 1.
ENV PYTHONPATH=/opt/python HOME=/tmp TMPDIR=/tmp/scrapline-scratch LANG=C.UTF-8 \
    SCRAPLINE_CHROMIUM=/usr/lib/chromium/chromium-headless-shell
WORKDIR /var/task
ENTRYPOINT ["/usr/bin/python3", "-m", "awslambdaric"]
CMD ["app.handler"]
