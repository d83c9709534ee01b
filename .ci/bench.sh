# shellcheck shell=bash
# ./dev bench: builds and installs what a part of the benchmark needs, and runs it.

list_bench_parts() {
  cat <<'TEXT'
Without --only, ./dev bench runs cpu, and then gpu if there is a GPU and no option but --quick.
--only PART runs one part, which takes the other options:

  cpu            every case beside every peer, against the goals and the machine's limits
  gpu            the same on a GPU, with transfers and first calls
  scale          ten times the rows, ten times the gates, and more threads
  qrun           the process's start-up, compile time and memory
  start          a process's first result beside the peers', embedding, the cache
  train          a mini-batch's gradients, through PennyLane and the package
  gradients      a gradient's time over its value's
  vmap           Catalyst's programs, under each lowering
  vmap-gradient  the gradient of a loss over a vmap, beside Catalyst
  jit            the second tier's gain
  overhead       what the Python package adds to a run
  shots          sampling, beside the peers'
  dynamic        circuits that measure midway, beside Aer
  tensor         the tensor method, beside QTensor and quimb
  contraction    the cost and the error of compressed tensors
  pieces         states that are compressed, or split among ranks
  codec          the compression codec, beside zfp and SZ3
  ranks          rows under MPI, and checkpoints
TEXT
}

# prepare_bench TARGETS ENVIRONMENTS: both are lists of words.
prepare_bench() {
  local name
  local -A pins=([peers]=bench [tensorcircuit]=bench/train [qibojit]=bench/start [tensor]=bench/tensor)
  require_packages build python bench
  # shellcheck disable=SC2086 # a list of words
  build_release $1
  for name in $2; do require_venv "$name" "$root/${pins[$name]}/requirements.txt"; done
} </dev/null >&2

# bench_python ENVIRONMENT MODULE ARGS...
bench_python() {
  PATH=$build/bin:$PATH PYTHONPATH=$root:$build/python "$build/venv/$1/bin/python" -P -m "${@:2}"
}

# The other peers' environments are made only if the options may ask for them.
run_cpu_benchmark() {
  local name environments=peers
  if [[ " $* " =~ \ (-h|--help)\  ]]; then # that needs only NumPy
    require_packages python
    require_tools
    bench_python tools bench "$@"
    return
  fi
  for name in tensorcircuit qibojit; do
    if [[ " $* " != *" --peers "* || " $* " == *" $name "* ]]; then environments+=" $name"; fi
  done
  prepare_bench "qvmap_worker qvmap_gpu_adapter" "$environments"
  bench_python peers bench "$@"
}

run_bench_part() {
  local part=$1 tools="qrun qopt qvmap_python"
  shift
  case $part in
    cpu) run_cpu_benchmark "$@" ;;
    gpu) run_gpu_benchmark "$@" ;;
    scale)
      prepare_bench qvmap_gpu_adapter peers
      bench_python peers bench.scale "$@"
      ;;
    qrun | vmap)
      prepare_bench "$tools qvmap_worker" peers
      bench_python peers bench.parts "$part" "$@"
      ;;
    train)
      prepare_bench "$tools" "peers tensorcircuit"
      bench_python peers bench.parts train "$@"
      ;;
    start)
      prepare_bench "$tools qvmap bench_embedded" "peers qibojit"
      bench_python peers bench.start "$@"
      ;;
    tensor)
      prepare_bench "$tools" tensor
      bench_python tensor bench.tensor "$@"
      ;;
    gradients | jit | overhead | dynamic | pieces | ranks)
      if [[ $part == ranks || $* == *--ranks* ]]; then
        require_packages mpi </dev/null >&2
        # ./dev may run as root, as in a container, and Open MPI then wants to be told so.
        export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
      fi
      prepare_bench "$tools" peers
      bench_python peers "bench.$part" "$@"
      ;;
    shots)
      prepare_bench "$tools qvmap-bench-shots" peers
      OMP_NUM_THREADS=1 bench_python peers bench.shots "$@"
      ;;
    vmap-gradient)
      prepare_bench "$tools" peers
      OMP_NUM_THREADS=1 bench_python peers bench.vmap.gradient "$@"
      ;;
    contraction)
      prepare_bench "$tools" peers
      bench_python peers bench.tensor.compress "$@"
      ;;
    codec)
      prepare_bench "$tools" peers
      bench_python peers bench.codec.peers "$@"
      ;;
    *)
      list_bench_parts >&2
      die "the benchmark has no part '$part'"
      ;;
  esac
}

run_benchmark() {
  local part='' others=()
  # The first --only is ours. A part may have one of its own.
  while (($#)); do
    if [[ ! $part && $1 == --only ]]; then
      part=${2:-none}
      shift $(($# > 1))
    elif [[ ! $part && $1 == --only=?* ]]; then
      part=${1#*=}
    else
      others+=("$1")
    fi
    shift
  done
  if [[ ! $part && " ${others[*]} " =~ \ (-h|--help)\  ]]; then list_bench_parts && echo; fi
  run_bench_part "${part:-cpu}" "${others[@]}"
  if [[ ! $part && ${others[*]} =~ ^(--quick)?$ ]] && nvidia-smi --list-gpus &>/dev/null; then
    run_gpu_benchmark
  fi
}
