# docker build --tag warren .

FROM debian:12 AS build
COPY . /warren
RUN /warren/scripts/package

FROM debian:12-slim
# A fixed number, which volumes and security contexts can name.
RUN groupadd --gid 5672 warren && useradd --uid 5672 --gid warren --home-dir /var/lib/warren --shell /usr/sbin/nologin warren
COPY --from=build /warren/build/packages/warren_*.deb /tmp/
RUN apt-get update \
    && apt-get install --yes --no-install-recommends /tmp/warren_*.deb \
    && rm -r /tmp/warren_*.deb /var/lib/apt/lists/*

USER 5672:5672
# Logs go to standard error alone.
ENV RABBITMQ_LOGS=-
VOLUME /var/lib/warren
# AMQP, the web console, the metrics, and the peer port.
EXPOSE 5672 15672 15692 25672
HEALTHCHECK --interval=10s --start-period=1m CMD ["warren", "ctl", "--quiet", "check_running"]
ENTRYPOINT ["warren"]
CMD ["server"]
