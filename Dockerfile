FROM python:3.11-slim-bookworm AS build
WORKDIR /src
COPY pyproject.toml README.md LICENSE ./
COPY bot bot
COPY docs/rules docs/rules
COPY templates templates
RUN python -m venv /opt/foreshock && /opt/foreshock/bin/pip install --no-cache-dir ".[learn]"
# python-hcl2 keeps its compiled grammar beside its code, which is read-only later.
RUN /opt/foreshock/bin/python -I -c "from bot.hcl.syntax.parse import warm_up; warm_up()"

FROM python:3.11-slim-bookworm
# tini reaps the git processes of an analysis that was ended at its time limit.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates git tini \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --user-group --no-create-home --home-dir /nonexistent foreshock \
 && install -d -o foreshock -g foreshock -m 0700 /var/lib/foreshock /var/cache/foreshock
COPY --from=build /opt/foreshock /opt/foreshock
ENV PATH=/opt/foreshock/bin:$PATH \
    FORESHOCK_DATA_DIR=/var/lib/foreshock \
    FORESHOCK_CACHE_DIR=/var/cache/foreshock
USER 10001:10001
# These and /tmp are all that is written to, so the root file system can be read-only.
VOLUME ["/var/lib/foreshock", "/var/cache/foreshock"]
EXPOSE 8000
HEALTHCHECK --interval=30s --timeout=10s --start-period=20s \
  CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["tini", "--", "foreshock"]
CMD ["serve", "--host", "0.0.0.0"]
