# shellcheck shell=bash
# Prepares a checkout for ./run and tests/run: system libraries, uv, and the environment in .venv.
# All that it says goes to standard error, which leaves standard output to the app.

ROOT="$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)"

# What is looked for, then its package on Debian and Ubuntu, on Fedora, and on Arch.
APP_NEEDS="
libportaudio.so.2 libportaudio2 portaudio portaudio
libasound_module_pcm_pulse.so libasound2-plugins alsa-plugins-pulseaudio alsa-plugins
libGL.so.1 libgl1 libglvnd-glx libglvnd
libEGL.so.1 libegl1 libglvnd-egl libglvnd
libgomp.so.1 libgomp1 libgomp gcc-libs
libglib-2.0.so.0 libglib2.0-0 glib2 glib2
libdbus-1.so.3 libdbus-1-3 dbus-libs dbus
libfontconfig.so.1 libfontconfig1 fontconfig fontconfig
libgssapi_krb5.so.2 libgssapi-krb5-2 krb5-libs krb5
libxkbcommon-x11.so.0 libxkbcommon-x11-0 libxkbcommon-x11 libxkbcommon-x11
libxcb-cursor.so.0 libxcb-cursor0 xcb-util-cursor xcb-util-cursor
libxcb-icccm.so.4 libxcb-icccm4 xcb-util-wm xcb-util-wm
libxcb-keysyms.so.1 libxcb-keysyms1 xcb-util-keysyms xcb-util-keysyms
libxcb-shape.so.0 libxcb-shape0 libxcb libxcb
"
TESTS_NEED="
Xvfb xvfb xorg-x11-server-Xvfb xorg-server-xvfb
xdotool xdotool xdotool xdotool
openbox openbox openbox openbox
setxkbmap x11-xkb-utils setxkbmap xorg-setxkbmap
dbus-daemon dbus dbus-daemon dbus
pulseaudio pulseaudio pulseaudio pulseaudio
paplay pulseaudio-utils pulseaudio-utils libpulse
espeak-ng espeak-ng espeak-ng espeak-ng
git git git git
npm npm nodejs-npm npm
chromium chromium chromium chromium
libvulkan_lvp.so mesa-vulkan-drivers mesa-vulkan-drivers vulkan-swrast
qemu-x86_64 qemu-user qemu-user qemu-user
"

say() { echo "$*" >&2; }

is_installed() {
    case "$1" in
    libasound_module_*) compgen -G "/usr/lib*/alsa-lib/$1" || compgen -G "/usr/lib/*/alsa-lib/$1" ;;
    lib*.so*) grep -F "$1" <<<"$(PATH="$PATH:/sbin:/usr/sbin" ldconfig -p)" ;;
    venv) python3 -c "import ensurepip" ;;
    *) command -v "$1" ;;
    esac >/dev/null 2>&1
}

install_system_packages() {
    local needs=$1 install="" missing=() wanted debian fedora arch
    while read -r wanted debian fedora arch; do
        if [[ -z $wanted ]] || is_installed "$wanted"; then
            continue
        elif is_installed apt-get; then
            install="apt-get update -qq; DEBIAN_FRONTEND=noninteractive apt-get install -y -qq"
            missing+=("$debian")
        elif is_installed dnf; then
            install="dnf install -y" missing+=("$fedora")
        elif is_installed pacman; then
            install="pacman -S --needed --noconfirm" missing+=("$arch")
        else
            say "Meanwhile needs $wanted. Install it with your package manager."
        fi
    done <<<"$needs"
    ((${#missing[@]})) || return 0

    say "Meanwhile needs these system packages: ${missing[*]}"
    local answer=n
    if ((EUID == 0)); then
        sh -c "$install ${missing[*]}" >&2 </dev/null && return
    elif [[ -t 0 ]] && read -r -p "Install them now with sudo? [Y/n] " answer && [[ $answer =~ ^([Yy].*)?$ ]]; then
        sudo sh -c "$install ${missing[*]}" >&2 && return
    fi
    # Much still works without them, and the app says what does not.
    say "Going on without them. To install them: sudo sh -c '$install ${missing[*]}'"
}

find_uv() {
    UV="$(command -v uv || echo "$ROOT/.tools/uv/bin/uv")"
    if [[ ! -x $UV ]]; then
        say "Installing uv, the package installer, into .tools"
        if ! python3 -m venv --clear "$ROOT/.tools/uv" >&2; then
            say "This needs Python 3 with its venv module, or uv: https://docs.astral.sh/uv/"
            exit 1
        fi
        "$ROOT/.tools/uv/bin/python" -m pip install --quiet --only-binary :all: uv >&2
    fi
    export UV
}

install_python_packages() {
    local stamp="$ROOT/.venv/installed-$1" wanted extra=()
    wanted="$ROOT $(cd "$ROOT" && cat pyproject.toml constraints.txt packaging/*/backends.py | cksum)"
    # Once this matches, starting needs no network.
    [[ -x $ROOT/.venv/bin/python && -f $stamp && $(<"$stamp") == "$wanted" ]] && return
    say "Installing Python packages into .venv"
    [[ $1 == tests ]] && extra=(--group dev)
    (
        cd "$ROOT" || exit
        [[ -x .venv/bin/python ]] || "$UV" venv --quiet --clear --python ">=3.11,<3.14" .venv
        "$UV" pip install --quiet --python .venv --compile-bytecode \
            --constraints constraints.txt --editable . ${extra[@]+"${extra[@]}"}
        PYTHONPATH=packaging .venv/bin/python -P -m meanwhile_packaging.backends
    ) >&2
    echo "$wanted" >"$stamp"
}

# set_up app|tests
set_up() {
    if [[ $OSTYPE == linux* ]]; then
        local needs=$APP_NEEDS
        [[ $1 == tests ]] && needs+=$TESTS_NEED
        is_installed uv || [[ -x $ROOT/.tools/uv/bin/uv ]] || needs+="venv python3-venv python3 python"
        install_system_packages "$needs"
    fi
    find_uv
    install_python_packages "$1"
}
