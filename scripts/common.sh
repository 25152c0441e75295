# shellcheck shell=bash
# What the scripts share: installing what is missing, and building. It moves to the top of the checkout.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# Installs the Debian packages of the given groups in scripts/packages, if any is missing.
install_packages() {
    local group name missing=() as_root=()
    if ! command -v dpkg-query >/dev/null; then
        echo "This is no Debian system, so nothing is installed for you. scripts/packages lists what is needed." >&2
        return
    fi
    while read -r group name _; do
        if [[ " $* " == *" $group "* ]] && ! dpkg-query -W -f '${db:Status-Status}\n' "$name" 2>/dev/null | grep -qx installed; then
            missing+=("$name")
        fi
    done <scripts/packages
    [ ${#missing[@]} -gt 0 ] || return 0

    [ "$(id -u)" -eq 0 ] || as_root=(sudo)
    echo "Installing ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Usage: build DIRECTORY [CMAKE_OPTION...]
build() {
    local directory=$1 generator=()
    shift
    if [ ! -e "$directory/CMakeCache.txt" ] && command -v ninja >/dev/null; then
        generator=(-G Ninja)
    fi
    cmake -S . -B "$directory" "${generator[@]}" --log-level=WARNING "$@"
    cmake --build "$directory" --parallel "$(nproc)"
}
