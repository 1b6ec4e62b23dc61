#!/bin/sh
# Install what some tests skip without: Chromium and TeX. For Debian, as root. Does nothing where they are present.
set -eu

if ! { command -v chromium && command -v make && command -v pdftotext && kpsewhich booktabs.sty lmodern.sty; } >/dev/null 2>&1; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        chromium make poppler-utils texlive-latex-base texlive-latex-recommended lmodern
fi
