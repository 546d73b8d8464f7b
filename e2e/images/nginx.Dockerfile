# The application behind Hawser. Stands in for the official nginx image.
FROM localhost/debian
RUN apt-get -qq update && apt-get -qq install --no-install-recommends nginx >/dev/null \
    && rm -rf /var/lib/apt/lists/* /var/cache/apt
STOPSIGNAL SIGQUIT
