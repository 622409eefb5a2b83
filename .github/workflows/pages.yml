# This workflow builds the site and publishes it. docs/site.md names the setting that it needs.
name: Publish the site

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions: {}

# A deployment that has started is left to finish, and only the newest waits behind it.
concurrency:
  group: pages
  cancel-in-progress: false

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      # The still pictures are in the repository, so this needs neither a GPU nor the CUDA Toolkit.
      # Without its tools, ./run docs would skip the site and succeed.
      - name: Build the site
        run: |
          ./run docs
          test -f build/site/index.html
      - uses: actions/upload-pages-artifact@v5
        with:
          path: build/site

  deploy:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.publish.outputs.page_url }}
    steps:
      - id: publish
        uses: actions/deploy-pages@v5
