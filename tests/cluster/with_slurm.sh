#!/usr/bin/env bash
# Runs a command beside a real one-node Slurm. It has its own network, mounts and process ids, so
# it cannot reach a cluster that this machine belongs to, and it ends with the command.
set -euo pipefail
export PATH=$PATH:/usr/sbin:/sbin
PACKAGES=(slurmctld slurmd slurm-client munge iproute2)

fail() {
    printf 'slurm-test: %s\n' "$*" >&2
    exit 1
}

installed() {
    for program in slurmctld slurmd sbatch munged ip; do
        command -v "$program" >/dev/null || return 1
    done
}

if [ "${1:-}" != --inside ]; then
    [ "$(uname)" = Linux ] && [ "$(id -u)" = 0 ] || fail "this needs Linux and root."
    if ! installed; then
        command -v apt-get >/dev/null || fail "install these first: ${PACKAGES[*]}."
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${PACKAGES[@]}"
    fi
    folder=$(mktemp -d /tmp/mtirt-slurm.XXXXXX)
    trap 'rm -rf "$folder"' EXIT
    unshare --net --uts --mount --pid --fork --kill-child --mount-proc "$0" --inside "$folder" "$@"
    exit
fi

[ $$ = 1 ] || fail "--inside is for this script's own use."
folder=$2
shift 2
unset "${!SLURM_@}" "${!SBATCH_@}"
hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo # name lookup wants an address other than 127.0.0.1
chmod 755 "$folder"
mkdir "$folder"/{etc,state,spool}

# The node claims 4 cores and 16 GB on any machine, so that the requests are granted.
cat >"$folder/etc/slurm.conf" <<END
ClusterName=mtirt
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$folder/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MinJobAge=600
KillWait=5
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
SlurmctldLogFile=$folder/slurmctld.log
SlurmdLogFile=$folder/slurmd.log
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=16000
PartitionName=test Nodes=localhost Default=YES State=UP
END
# srun inside a job does not see SLURM_CONF.
mount --bind "$folder/etc" /etc/slurm

(umask 077 && head -c 128 /dev/urandom >"$folder/munge.key")
munged --key-file="$folder/munge.key" --socket="$folder/munge.socket" \
    --pid-file="$folder/munge.pid" --log-file="$folder/munge.log" --seed-file="$folder/munge.seed"
slurmctld
slurmd
for _ in $(seq 60); do
    if [ "$(sinfo --noheader --format=%t)" = idle ]; then
        MTIRT_PRIVATE_SLURM=1 timeout -k 10 1200 "$@"
        exit
    fi
    sleep 0.5
done
tail "$folder"/*.log >&2
fail "Slurm did not start."
