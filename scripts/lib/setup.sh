# shellcheck shell=bash
# The set-up that the scripts share. Source it, then call the need_* functions. A tool on PATH is used when it fits;
# otherwise a pinned one is installed under DLQ_TOOLS.

RUST_VERSION=1.96.0
TRUNK_VERSION=0.21.14
BINARYEN_VERSION=121
WASM_OPT_CRATE_VERSION=0.116.1
SPLITTER_VERSION=0.2.4
ESBUILD_VERSION=0.28.0
NODE_VERSION=22
REDIS_VERSION=7
DRAIN_VERSION=0.9.11
RUFF_VERSION=0.14.0
SHELLCHECK_VERSION=0.11.0
PYTHON_VERSION=3.12
PROTEAN_VERSION=0.18.0
BUN_VERSION=1.5.0
BUNQUEUE_VERSION=2.9.5
DRF_VERSION=3.18
RQ_VERSION=3.1.0
RQ_DASHBOARD_VERSION=0.9.0
PREFECT_VERSION=3.10.0
NGINX_VERSION=1.31
CADDY_VERSION=2.11

DLQ_TOOLS=${DLQ_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/dlq-console}
[[ $DLQ_TOOLS == /* ]] || DLQ_TOOLS=$PWD/$DLQ_TOOLS
export DLQ_TOOLS
cd "$(dirname "${BASH_SOURCE[0]}")/../.." || exit

export TRUNK_SKIP_VERSION_CHECK=true
# Trunk rejects the customary NO_COLOR=1.
if [[ -n ${NO_COLOR:-} ]]; then export NO_COLOR=true; else unset NO_COLOR; fi

say() { printf '==> %s\n' "$*" >&2; }
have() { command -v "$1" >/dev/null; }
die() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

# version_of TOOL: the first number that `TOOL --version` prints.
version_of() { "$1" --version 2>/dev/null | grep -oE '[0-9]+(\.[0-9]+)*' | sed -n 1p; }

# at_least TOOL VERSION
at_least() {
  local found
  found=$(version_of "$1") && printf '%s\n' "$2" "$found" | sort -V -C
}

from_conda() { micromamba create --yes --quiet --prefix "$1" --override-channels --channel conda-forge "${@:2}"; }

# These tools run for a second or two per build, so compile them quickly rather than well.
from_cargo() {
  say "Compiling $2, which takes a few minutes"
  CARGO_PROFILE_RELEASE_OPT_LEVEL=1 CARGO_PROFILE_RELEASE_LTO=false CARGO_PROFILE_RELEASE_CODEGEN_UNITS=16 \
    cargo install --locked --root "$1" "${@:2}"
}

# from_pip FOLDER PACKAGE...: into a Python of its own, 3.11 or later.
from_pip() {
  if ! { at_least python3 3.11 && python3 -m venv "$1" &>/dev/null; }; then
    rm -rf "$1"
    if have micromamba; then
      from_conda "$1" "python=$PYTHON_VERSION" pip
    else
      from_apt python3-venv && python3 -m venv "$1"
    fi
  fi
  "$1/bin/python" -m pip install --quiet --disable-pip-version-check "${@:2}"
}

from_apt() {
  [[ $EUID == 0 ]] && have apt-get || return
  say "Installing $* with apt-get"
  apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@" >/dev/null
}

# provide TOOL FOLDER DESCRIPTION: makes TOOL_fits true, calling install_TOOL with the folder if it must.
provide() {
  local fits=$1_fits dir=$DLQ_TOOLS/$2
  "$fits" && return
  PATH=$dir/bin:$PATH
  [[ ! -e $dir.unfinished ]] && "$fits" && return

  mkdir -p "$DLQ_TOOLS" || die "cannot create $DLQ_TOOLS; set DLQ_TOOLS to a writable folder"
  (
    # Another script may be installing the same tool: wait for it, and look again.
    if have flock; then flock 9; fi
    [[ ! -e $dir.unfinished ]] && "$fits" && exit
    say "Setting up $3 in $dir"
    touch "$dir.unfinished" && rm -rf "$dir" && "install_$1" "$dir" && hash -r && "$fits" && rm "$dir.unfinished"
  ) 9>"$dir.lock" || die "could not install $3. Put it on PATH, and run this again."
  hash -r
}

rust_fits() {
  at_least rustc "$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)" &&
    [[ -d $(rustc --print target-libdir --target wasm32-unknown-unknown) ]] &&
    cargo clippy --version &>/dev/null && cargo fmt --version &>/dev/null
}
install_rust() {
  if have micromamba; then
    from_conda "$1" "rust=$RUST_VERSION" "rust-std-wasm32-unknown-unknown=$RUST_VERSION"
  elif have rustup; then
    RUSTUP_HOME=$1 rustup toolchain install "$RUST_VERSION" --no-self-update --profile minimal \
      --component clippy,rustfmt --target wasm32-unknown-unknown && ln -s "$1"/toolchains/*/bin "$1/bin"
  else
    die "installing Rust takes rustup or micromamba, and neither is on PATH"
  fi
}

trunk_fits() { at_least trunk "$TRUNK_VERSION"; }
install_trunk() {
  if have micromamba; then
    from_conda "$1" "trunk=$TRUNK_VERSION"
  else
    from_cargo "$1" "trunk@$TRUNK_VERSION"
  fi
}

wasm_opt_fits() { at_least wasm-opt 116; }
install_wasm_opt() {
  if have micromamba; then
    from_conda "$1" "binaryen=$BINARYEN_VERSION"
  else
    from_cargo "$1" "wasm-opt@$WASM_OPT_CRATE_VERSION"
  fi
}

# The command and the crate must be the very same version.
BINDGEN_VERSION=$(sed -n '/^name = "wasm-bindgen"$/{n;s/^version = "\(.*\)"/\1/p;}' Cargo.lock)
bindgen_fits() { [[ $(version_of wasm-bindgen) == "$BINDGEN_VERSION" ]]; }
install_bindgen() { from_cargo "$1" "wasm-bindgen-cli@$BINDGEN_VERSION" --no-default-features --bin wasm-bindgen; }

splitter_fits() { have wasm-split-cli; }
install_splitter() { from_cargo "$1" "wasm_split_cli_support@$SPLITTER_VERSION" --features build-binary; }

esbuild_fits() { at_least esbuild 0.25; }
install_esbuild() {
  if have micromamba; then
    from_conda "$1" "esbuild=$ESBUILD_VERSION"
  else
    provide node node "Node.js (20 or later) with npm"
    npm install --global --prefix "$1" --no-audit --no-fund "esbuild@$ESBUILD_VERSION"
  fi
}

node_fits() { at_least node 20 && have npm; }
install_node() { if have micromamba; then from_conda "$1" "nodejs=$NODE_VERSION"; else from_apt npm; fi; }

redis_fits() { at_least redis-server 6.2; }
install_redis() {
  if have micromamba; then from_conda "$1" "redis-server=$REDIS_VERSION"; else from_apt redis-server; fi
}

# The tests depend on these two servers' exact faults, so they run the pinned ones and never those on PATH.
protean_fits() { has_package protean protean "$PROTEAN_VERSION"; }
install_protean() { from_pip "$1" "protean[redis,server]==$PROTEAN_VERSION"; }

# has_package FOLDER PACKAGE VERSION
has_package() {
  [[ $("$DLQ_TOOLS/$1/bin/python" -c "from importlib.metadata import version; print(version('$2'))" 2>/dev/null) == "$3"* ]]
}

python_apis_fits() { has_package python-apis djangorestframework "$DRF_VERSION" && has_package python-apis rq "$RQ_VERSION"; }
# rq-dashboard imports six without asking for it.
install_python_apis() {
  from_pip "$1" "djangorestframework==$DRF_VERSION.*" "rq==$RQ_VERSION" "rq-dashboard==$RQ_DASHBOARD_VERSION" six
}

prefect_fits() { has_package prefect prefect "$PREFECT_VERSION"; }
install_prefect() { from_pip "$1" "prefect==$PREFECT_VERSION"; }

go_fits() { [[ $(go env GOVERSION 2>/dev/null) =~ ^go1\.(2[2-9]|[3-9]) ]]; }
install_go() { if have micromamba; then from_conda "$1" go-nocgo=1; else from_apt golang-go; fi; }

ruff_fits() { at_least ruff "$RUFF_VERSION"; }
install_ruff() { from_pip "$1" "ruff==$RUFF_VERSION"; }

drain_fits() { "$DLQ_TOOLS/drain/bin/python" -c 'import drain3' 2>/dev/null; }
install_drain() { from_pip "$1" "drain3==$DRAIN_VERSION"; }

bunqueue_fits() {
  local modules=$DLQ_TOOLS/bunqueue/node_modules
  [[ $(version_of "$modules/.bin/bun") == "$BUN_VERSION" ]] &&
    grep -qs "\"version\": \"$BUNQUEUE_VERSION\"" "$modules/bunqueue/package.json"
}
install_bunqueue() {
  mkdir -p "$1" &&
    npm install --prefix "$1" --no-audit --no-fund --save-exact "bun@$BUN_VERSION" "bunqueue@$BUNQUEUE_VERSION"
}

shellcheck_fits() { at_least shellcheck 0.9; }
install_shellcheck() {
  if have micromamba; then from_conda "$1" "shellcheck=$SHELLCHECK_VERSION"; else from_apt shellcheck; fi
}

brotli_fits() { at_least brotli 1; }
install_brotli() { if have micromamba; then from_conda "$1" brotli-bin=1; else from_apt brotli; fi; }

# Not from apt, whose packages start a public server.
nginx_fits() { have nginx; }
install_nginx() { have micromamba && from_conda "$1" "nginx=$NGINX_VERSION"; }

caddy_fits() { at_least caddy 2.8; }
install_caddy() { have micromamba && from_conda "$1" "caddy=$CADDY_VERSION"; }

# The build on conda-forge prints no version.
prometheus_fits() { have prometheus; }
install_prometheus() { have micromamba && from_conda "$1" prometheus=2; }

need_prometheus() { provide prometheus prometheus "Prometheus"; }
need_brotli() { provide brotli brotli "brotli"; }
need_web_servers() { provide nginx nginx "nginx" && provide caddy caddy "Caddy (2.8 or later)"; }
need_rust() { provide rust rust "Rust with clippy, rustfmt and the wasm32-unknown-unknown target"; }
need_redis() { provide redis redis "redis-server (6.2 or later)"; }
need_protean() { provide protean protean "Protean $PROTEAN_VERSION, on Python 3.11 or later"; }
need_bunqueue() { provide bunqueue bunqueue "bunqueue $BUNQUEUE_VERSION, on Bun $BUN_VERSION"; }
need_json_apis() {
  provide python_apis python-apis "Django REST Framework $DRF_VERSION and rq-dashboard $RQ_DASHBOARD_VERSION"
  provide prefect prefect "Prefect $PREFECT_VERSION"
}
need_go() { provide go go "Go (1.22 or later)"; }
need_ruff() { provide ruff ruff "ruff $RUFF_VERSION"; }
need_drain() { provide drain drain "Drain3 $DRAIN_VERSION"; }
need_shellcheck() { provide shellcheck shellcheck "shellcheck (0.9 or later)"; }

need_build_tools() {
  have openssl || from_apt openssl || die "could not install openssl, which hashes the build. Put it on PATH."
  need_rust
  provide trunk "trunk-$TRUNK_VERSION" "Trunk $TRUNK_VERSION"
  provide wasm_opt wasm-opt "wasm-opt (Binaryen 116 or later)"
  provide bindgen "wasm-bindgen-$BINDGEN_VERSION" "wasm-bindgen-cli $BINDGEN_VERSION"
  provide splitter "wasm-split-$SPLITTER_VERSION" "wasm-split-cli $SPLITTER_VERSION"
  provide esbuild esbuild "esbuild $ESBUILD_VERSION"
}

# Builds `dlq`, with the page in DLQ_DIST or else a release build inside it, and sets DLQ_PROGRAM.
need_program() {
  local target page
  need_rust
  target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
  page=${DLQ_DIST:-$target/page}
  if [[ -z ${DLQ_DIST:-} ]] && [[ ! -e $page.built || -n $(find Cargo.* index.html public src style web -newer "$page.built") ]]; then
    scripts/build "$page" && touch "$page.built"
  fi
  [[ -x $target/native/dlq ]] || say "Compiling dlq, which takes a few minutes"
  DLQ_PAGE=$page cargo build --quiet --locked --profile native --package dlq
  export DLQ_PROGRAM=$target/native/dlq
}

WASM_FEATURES=(--enable-{bulk-memory,nontrapping-float-to-int,simd,reference-types,multivalue,sign-ext,mutable-globals})

# What Brotli makes of the file counts, not its size: it does better with similar functions left whole and side by side.
optimise_wasm() {
  wasm-opt -Oz --one-caller-inline-max-function-size=10 --skip-pass=merge-similar-functions --low-memory-unused \
    --reorder-functions-by-name --strip-{debug,producers} "${WASM_FEATURES[@]}" "$1" -o "$1"
}

need_node_packages() {
  provide node node "Node.js (20 or later) with npm"
  # Copied last, so an interrupted install or a changed lock file means a fresh one.
  local installed=end2end/node_modules/.installed-lock.json
  if ! cmp -s end2end/package-lock.json "$installed"; then
    say "Installing the npm packages of end2end/"
    (cd end2end && npm ci --no-audit --no-fund) || die "could not install the npm packages of end2end/"
    cp end2end/package-lock.json "$installed"
  fi
  PATH=$PWD/end2end/node_modules/.bin:$PATH
}

# Playwright's configuration looks for the same names.
need_chromium() {
  if [[ -n ${CHROMIUM:-} ]]; then
    have "$CHROMIUM" || die "CHROMIUM is set to $CHROMIUM, which is not a program"
  else
    have chromium || have chromium-browser || have google-chrome || from_apt chromium ||
      die "could not install Chromium. Put it on PATH, or set CHROMIUM to a Chromium or Chrome program."
  fi
}

need_libreoffice() {
  have soffice || from_apt libreoffice-calc || die "could not install LibreOffice Calc. Put soffice on PATH."
}

need_webkit() {
  { have WebKitWebDriver && have Xvfb; } || from_apt webkit2gtk-driver xvfb ||
    die "could not install WebKitGTK's driver and Xvfb. Put WebKitWebDriver and Xvfb on PATH."
}

need_firefox() {
  [[ -n ${FIREFOX:-} ]] || have firefox-esr || have firefox || from_apt firefox-esr ||
    die "could not install Firefox. Put it on PATH, or set FIREFOX to it."
}
