# Stands in for the official HAProxy image, with the same path, user, entry point and stop signal.
# Both are built with Lua.
FROM localhost/debian
ARG MIRROR
RUN printf "deb $MIRROR %s main\n" unstable experimental >/etc/apt/sources.list.d/newer.list \
    && apt-get -qq update \
    && echo haproxy:x:99: >>/etc/group && echo haproxy:x:99:99::/var/lib/haproxy:/usr/sbin/nologin >>/etc/passwd \
    && version=$(apt-cache madison haproxy | awk '$3 ~ /^3\.4\.([7-9]|[1-9][0-9])/ { print $3; exit }') \
    && apt-get -qq install --no-install-recommends "haproxy=${version:?Debian has no HAProxy 3.4.7 or later 3.4}" >/dev/null \
    && mv /usr/sbin/haproxy /usr/local/sbin/ \
    && rm -rf /etc/apt/sources.list.d/newer.list /var/lib/apt/lists/* /var/cache/apt
STOPSIGNAL SIGUSR1
USER haproxy
WORKDIR /var/lib/haproxy
ENTRYPOINT ["env"]
CMD ["haproxy", "-f", "/usr/local/etc/haproxy/haproxy.cfg"]
