# The old controller of the cut-over. Stands in for the official Traefik image.
FROM localhost/debian
COPY --from=program traefik /
ENTRYPOINT ["/traefik"]
