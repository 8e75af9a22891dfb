#!/usr/bin/env bash
# Serves a small real model on this computer, installing it first if need be.
set -euo pipefail

usage() {
    cat <<'TEXT'
Usage: agents/serve-model.sh [--size SIZE] [--port N] [--context N] [--threads N] [-- COMMAND...]

Serves SmolLM2-Instruct at http://127.0.0.1:PORT/v1, until stopped.
With a COMMAND, runs it once the model is ready, stops the server and exits with its status.

  --size SIZE   360M, as the model "smollm2", or 1.7B, as "smollm2-1.7b"; default 360M
  --port N      default 11434
  --context N   tokens for the prompt and the reply together, up to 8192; default 4096
  --threads N   default: chosen by Ollama

Needs curl, and either ollama or micromamba on PATH.
Everything is kept under ${XDG_CACHE_HOME:-~/.cache}/prelaunch.
TEXT
}

readonly MAX_CONTEXT=8192
readonly START_SECONDS=120
readonly CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/prelaunch

size=360M port=11434 context=4096 threads=''
command=()
server_pid='' command_pid=''

say() { echo "serve-model: $*" >&2; }

fail() {
    say "$2"
    exit "$1"
}

# number OPTION VALUE MAX
number() {
    if [[ ! $2 =~ ^[1-9][0-9]{0,8}$ ]] || (($2 > $3)); then
        fail 2 "$1 takes a whole number from 1 to $3, not '$2'"
    fi
    echo "$2"
}

read_arguments() {
    while (($#)); do
        case $1 in
        --size) size=${2-} ;;
        --port) port=$(number "$1" "${2-}" 65535) ;;
        --context) context=$(number "$1" "${2-}" "$MAX_CONTEXT") ;;
        --threads) threads=$(number "$1" "${2-}" 1024) ;;
        -h | --help) usage && exit 0 ;;
        --)
            (($# > 1)) || fail 2 "give a command after --"
            command=("${@:2}")
            return
            ;;
        *) fail 2 "unknown argument '$1'; see --help" ;;
        esac
        shift 2
    done
}

# Each size has a name of its own, since a recording tells models apart by name.
choose_model() {
    case $size in
    360M) name=smollm2 download='720 MB' ;;
    1.7B) name=smollm2-1.7b download='3.4 GB' ;;
    *) fail 2 "--size takes 360M or 1.7B, not '$size'" ;;
    esac
    repository=HuggingFaceTB/SmolLM2-$size-Instruct
    imported=$name-weights
}

find_ollama() {
    if program=$(type -P ollama); then return; fi
    program=$CACHE/ollama/bin/ollama
    if [[ -e $CACHE/ollama/installed ]]; then return; fi
    type -P micromamba >/dev/null || fail 3 "install Ollama or micromamba, then run this again"
    say "installing Ollama in $CACHE/ollama"
    rm -rf "$CACHE/ollama"
    # micromamba writes to HOME, so it gets ours, with the user's own mirrors and proxies.
    if [[ -z ${CONDARC-} && -f $HOME/.condarc ]]; then local -x CONDARC=$HOME/.condarc; fi
    HOME=$CACHE/home micromamba create --yes --quiet --root-prefix "$CACHE/mamba" --prefix "$CACHE/ollama" \
        --override-channels --channel conda-forge 'ollama=0.24.0=cpu*' >&2 ||
        fail 3 "could not install Ollama; install it yourself, then run this again"
    touch "$CACHE/ollama/installed"
    rm -rf "$CACHE/mamba"
}

# Ollama keeps a key in its HOME, and calls its maker's servers unless told not to.
exec_ollama() {
    HOME=$CACHE/home OLLAMA_MODELS=$CACHE/models OLLAMA_HOST=127.0.0.1:$port \
        OLLAMA_NO_CLOUD=1 OLLAMA_CONTEXT_LENGTH=$context OLLAMA_KEEP_ALIVE=-1 \
        exec "$program" "$@"
}

ollama() { (exec_ollama "$@") >>"$log" 2>&1; }

api() { curl --fail --silent --noproxy '*' --output /dev/null "http://127.0.0.1:$port/api/$1" "${@:2}"; }

fail_with_log() {
    tail -n 5 "$log" >&2
    fail 3 "$1; its log is $log"
}

start_server() {
    # Otherwise the model would be added to whichever server has the port.
    if (: <>"/dev/tcp/127.0.0.1/$port") 2>/dev/null; then
        fail 3 "port $port is in use; stop what is listening there, or choose another with --port"
    fi
    : >"$log"
    exec_ollama serve >>"$log" 2>&1 &
    server_pid=$!
    local deadline=$((SECONDS + START_SECONDS))
    until api version --max-time 5; do
        if ! kill -0 "$server_pid" 2>/dev/null || ((SECONDS > deadline)); then
            fail_with_log "Ollama did not start"
        fi
        sleep 0.2
    done
}

import_weights() {
    local folder=$CACHE/download-$name file
    say "downloading $repository ($download)"
    mkdir -p "$folder"
    for file in config.json tokenizer.json tokenizer_config.json model.safetensors; do
        if [[ -e $folder/$file ]]; then continue; fi
        curl --fail --location --silent --show-error --retry 3 --output "$folder/part" \
            "${HF_ENDPOINT:-https://huggingface.co}/$repository/resolve/main/$file" ||
            fail 3 "could not download $file; run this again to go on"
        mv "$folder/part" "$folder/$file"
    done
    say "converting it to 8 bits"
    echo "FROM ." >"$folder/Modelfile"
    ollama create "$imported" --quantize q8_0 --file "$folder/Modelfile" ||
        fail_with_log "Ollama could not import the model"
    rm -rf "$folder"
}

# Ollama takes a thread count only as a parameter of a model, so the served one is made afresh each time.
load_model() {
    local modelfile=$CACHE/Modelfile-$port
    echo "FROM $imported" >"$modelfile"
    if [[ $threads ]]; then echo "PARAMETER num_thread $threads" >>"$modelfile"; fi
    ollama create "$name" --file "$modelfile" || fail_with_log "Ollama could not create the model"
    api generate --data "{\"model\": \"$name\"}" || fail_with_log "Ollama could not load the model"
}

stop() {
    local pid
    for pid in $command_pid $server_pid; do
        kill "$pid" 2>/dev/null || true
        wait "$pid" 2>/dev/null || true
    done
}

# In the background, since a shell acts on no signal while a foreground command runs.
# Ctrl-C reaches the command directly, and it decides when to stop.
run_command() {
    local status
    (trap - INT QUIT && exec "${command[@]}") <&0 &
    command_pid=$!
    trap '' INT
    wait "$command_pid" && status=0 || status=$?
    command_pid=''
    return "$status"
}

read_arguments "$@"
choose_model
type -P curl >/dev/null || fail 3 "install curl, then run this again"
mkdir -p "$CACHE/home" "$CACHE/models"
log=$CACHE/ollama-$port.log
trap stop EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 143' TERM

find_ollama
start_server
ollama show "$imported" || import_weights
load_model
say "$name is ready at http://127.0.0.1:$port/v1"

if ((${#command[@]})); then
    run_command
else
    wait "$server_pid" || fail_with_log "Ollama stopped"
fi
