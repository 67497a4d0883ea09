# Starts member $1 with its data in $2, at the address $3. $4 has the addresses of all members, $5 is the trial's seed,
# and more flags may follow. Short timeouts and frequent snapshots put elections and snapshots into a few seconds.
name=n$1 data=$2 own=$3
members= number=0
for host in $(echo "$4" | tr , ' '); do
    members=$members${members:+,}n$number=http://$host:2380
    number=$((number + 1))
done
random=$(echo "$5" | cksum | cut -d ' ' -f 1)
shift 5

# draw FLAG VALUE...: gives the flag one of the values, which is the same for all members of a trial.
drawn=
draw() {
    flag=$1 count=$(($# - 1))
    shift $((1 + random % count))
    drawn="$drawn $flag=$1" random=$((random / count))
}
draw --pre-vote true true false
draw --backend-batch-interval 100ms 100ms 10ms
draw --snapshot-count 100 100 20
draw --snapshot-catchup-entries 5000 5000 10

exec bin/server --name "$name" --data-dir "$data" --initial-cluster "$members" \
    --listen-peer-urls "http://$own:2380" --initial-advertise-peer-urls "http://$own:2380" \
    --listen-client-urls "http://$own:2379" --advertise-client-urls "http://$own:2379" \
    --heartbeat-interval 30 --election-timeout 180 --enable-grpc-gateway=false --log-level warn $drawn "$@"
