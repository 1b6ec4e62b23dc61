#!/bin/sh
# Install what pip cannot: ffmpeg, and the GL libraries that MediaPipe loads. Does nothing where they are present.
set -eu

has() { command -v "$1" >/dev/null 2>&1; }
loads() { .venv/bin/python -c 'import ctypes, sys; ctypes.CDLL(sys.argv[1])' "$1" 2>/dev/null; }

debian="" conda=""
if ! { has ffmpeg && has ffprobe; }; then debian="ffmpeg" conda="ffmpeg=7"; fi
if [ "$(uname)" = Linux ] && ! { loads libEGL.so.1 && loads libGLESv2.so.2 && loads libGL.so.1; }; then
    debian="$debian libegl1 libgles2 libgl1 libglib2.0-0" conda="$conda libegl libgles libgl"
fi
[ -n "$debian" ] || exit 0

as_root=""
[ "$(id -u)" = 0 ] || as_root="sudo"
if has apt-get && { [ -z "$as_root" ] || { has sudo && sudo -v; }; }; then
    $as_root apt-get update -qq
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $debian
    exit 0
fi

for tool in micromamba mamba conda; do
    if has "$tool"; then
        "$tool" create --yes --quiet --prefix "$PWD/.venv/system" --override-channels --channel conda-forge $conda
        for program in ffmpeg ffprobe; do
            if [ -x ".venv/system/bin/$program" ]; then ln -sf "../system/bin/$program" ".venv/bin/$program"; fi
        done
        # Loaded as Python starts, so that MediaPipe finds them without LD_LIBRARY_PATH.
        site=$(.venv/bin/python -c 'import site; print(site.getsitepackages()[0])')
        for library in libEGL.so.1 libGLESv2.so.2 libGL.so.1; do
            if [ -e ".venv/system/lib/$library" ]; then
                echo "import ctypes, sys; ctypes.CDLL(sys.prefix + '/system/lib/$library')"
            fi
        done > "$site/system_libraries.pth"
        exit 0
    fi
done

echo "Missing:$debian. Install them with your package manager (macOS: brew install ffmpeg@7)," >&2
echo "or install micromamba, which needs no root, and run make again." >&2
exit 1
