# Sourced by the scripts here and by .ci/run. It changes to the top of the checkout.
# shellcheck shell=bash
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Installs those of the given Debian packages that are missing, saying so first.
need_packages() {
    if ! command -v apt-get >/dev/null || [[ -d ${CONDA_PREFIX:-/nowhere}/lib/cmake/gnuradio ]]; then
        echo "Not installing anything. This needs your system's equivalents of: $*"
        return
    fi
    local package missing=() as_root=()
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing missing packages with apt-get: ${missing[*]}"
    if ((EUID != 0)); then
        command -v sudo >/dev/null || {
            echo "That needs root, and there is no sudo. Install them as root, then run this again." >&2
            exit 1
        }
        as_root=(sudo)
    fi
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --yes --no-install-recommends "${missing[@]}"
}

# Installs what the module needs, and any packages given.
need_build_packages() {
    need_packages gnuradio gnuradio-dev cmake ninja-build g++ pkg-config python3-dev pybind11-dev \
        libhwy-dev libeigen3-dev libfftw3-dev python3-matplotlib python3-scipy python3-soundfile \
        python3-tqdm gir1.2-gtk-3.0 fonts-dejavu-core "$@"
}

# Installs what the module needs and any packages given, builds it, and puts it on the paths.
# $extra_target is built too.
# Sets $python to GNU Radio's interpreter, which is not always the first python3 on PATH.
build_module() {
    need_build_packages "$@"
    [[ -f build/CMakeCache.txt ]] || export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}
    cmake -S . -B build --log-level=WARNING -Wno-dev
    cmake --build build --parallel "$(nproc)" --target all ${extra_target:+"$extra_target"}
    python=$(sed -n '1s/^#!//p' build/bin/gr_correntropy)
    export PYTHONPATH=$PWD/build/python${PYTHONPATH:+:$PYTHONPATH}
    export GRC_BLOCKS_PATH=$PWD/grc${GRC_BLOCKS_PATH:+:$GRC_BLOCKS_PATH}
}

# Installs Python packages that Debian lacks in build/venv, and sets $python to its interpreter.
need_python_packages() {
    [[ -x build/venv/bin/pip ]] || "$python" -m venv --system-site-packages build/venv
    python=$PWD/build/venv/bin/python
    if ! "$python" -m pip install --quiet --no-index "$@" 2>/dev/null; then
        echo "Installing in build/venv with pip: $*"
        "$python" -m pip install --quiet "$@"
    fi
}
