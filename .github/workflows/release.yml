# Publishes a tag such as v1.2.3 under the repository that this runs in.
name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml

  advisories:
    uses: ./.github/workflows/advisories.yml

  build:
    strategy:
      matrix:
        include:
          - {runner: ubuntu-24.04, architecture: amd64, files: dist/*}
          # The chart and the manifests are the same for both.
          - {runner: ubuntu-24.04-arm, architecture: arm64, files: dist/*arm64*}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Compare the tag with the version
        run: |
          expected=v$(packaging/version)
          [[ $GITHUB_REF_NAME == "$expected" ]] || { echo "::error::Cargo.toml calls for the tag $expected"; exit 1; }
      - uses: ./.github/actions/rust
      # The label links the image to this repository. An image's name must be in lower case.
      - run: >-
          make dist REGISTRY="ghcr.io/${GITHUB_REPOSITORY,,}"
          BUILD_FLAGS="--label org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - uses: actions/upload-artifact@v7
        with:
          name: dist-${{ matrix.architecture }}
          path: ${{ matrix.files }}
          if-no-files-found: error

  publish:
    needs: [test, advisories, build]
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          pattern: dist-*
          merge-multiple: true
          path: dist
      - name: Write the checksums of both architectures
        run: cd dist && sha256sum hawser-* >SHA256SUMS
      # skopeo and Helm both read Docker's credentials.
      - run: docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
        env:
          TOKEN: ${{ github.token }}
      - run: make publish REGISTRY="ghcr.io/${GITHUB_REPOSITORY,,}"

  # A job of its own, so that it can be repeated: a version is published only once.
  announce:
    needs: publish
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: dist-*
          merge-multiple: true
          path: dist
      - name: Attach the files to a release
        working-directory: dist
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          PRERELEASE: ${{ contains(github.ref_name, '-') }}
        run: |
          sha256sum hawser-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes --prerelease="$PRERELEASE" ./*
