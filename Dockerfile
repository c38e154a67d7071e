# The full image has a compiler, for a dependency that has no wheel on the platform.
FROM python:3.13 AS build
WORKDIR /build
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY src src
COPY proto proto
COPY server server
COPY clients clients
COPY load_tests load_tests
RUN python -m venv --without-pip /opt/salvo
RUN python -m pip --python /opt/salvo/bin/python install --no-cache-dir --constraint constraints.txt .

FROM python:3.13-slim
COPY --from=build /opt/salvo /opt/salvo
# For hosted bots in JavaScript.
COPY --from=node:22-slim /usr/local/bin/node /usr/local/bin/node
# Beyond loopback, the server starts only once it is given a registration mode and a choice about TLS.
ENV PATH=/opt/salvo/bin:$PATH HOME=/nonexistent SALVO_LISTEN=0.0.0.0:50051 SALVO_METRICS=0.0.0.0:9464
# A number, because Kubernetes cannot tell whether a name is root's.
USER 10001:10001
# The site is off until SALVO_WEB=0.0.0.0:8051 is set, so a newer image publishes nothing by itself.
EXPOSE 50051 8051 9464
ENTRYPOINT ["salvo"]
CMD ["serve"]
