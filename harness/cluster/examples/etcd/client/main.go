// Command client is the adapter: it makes each call on its input at one member of etcd, and prints the answer.
// With "lead" after the member's address, it instead has the leader hand over to that member.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"os"
	"strings"
	"time"

	etcd "go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials/insecure"
)

const retry = 50 * time.Millisecond

// limit is a little below the timeout of cluster.toml, since an adapter that is late has to be started anew.
const limit = 350 * time.Millisecond

func main() {
	connection := connect(os.Args[1])
	if len(os.Args) > 2 {
		if err := lead(connection); err != nil {
			log.Fatal(err)
		}
		return
	}
	input, output := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for call := map[string]any{}; input.Decode(&call) == nil; clear(call) {
		call["type"] = "ok"
		if err := perform(connection, call); err != nil {
			// After an error, a write may still take effect.
			call["type"], call["error"] = "info", err.Error()
		}
		output.Encode(call)
	}
}

// connect gives a connection whose calls wait for a member that is down, and find it soon after it is back.
func connect(address string) *grpc.ClientConn {
	connection, err := grpc.NewClient("passthrough:"+address,
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.WaitForReady(true)),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: backoff.Config{BaseDelay: retry, MaxDelay: retry}, MinConnectTimeout: time.Minute}))
	if err != nil {
		log.Fatal(err)
	}
	return connection
}

func lead(connection *grpc.ClientConn) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	own, err := etcd.NewMaintenanceClient(connection).Status(ctx, &etcd.StatusRequest{})
	if err != nil {
		return err
	}
	list, err := etcd.NewClusterClient(connection).MemberList(ctx, &etcd.MemberListRequest{})
	if err != nil {
		return err
	}
	for _, member := range list.Members {
		if member.ID == own.Leader && len(member.ClientURLs) > 0 {
			leader := connect(strings.TrimPrefix(member.ClientURLs[0], "http://"))
			_, err := etcd.NewMaintenanceClient(leader).MoveLeader(ctx, &etcd.MoveLeaderRequest{TargetID: own.Header.MemberId})
			return err
		}
	}
	return errors.New("there is no leader")
}

// status gives the store's revision for the applied index, since etcd tells the hash of a revision.
// It leaves out the term. etcd gives that of the last entry which it has applied, and a new leader's is too old.
func status(ctx context.Context, connection *grpc.ClientConn, call map[string]any) error {
	member := etcd.NewMaintenanceClient(connection)
	store, err := member.HashKV(ctx, &etcd.HashKVRequest{})
	if err != nil {
		return err
	}
	own, err := member.Status(ctx, &etcd.StatusRequest{})
	if err != nil {
		return err
	}
	call["role"], call["applied"], call["hash"] = "follower", store.HashRevision, store.Hash
	if own.Leader == own.Header.MemberId {
		call["role"] = "leader"
	}
	return nil
}

func perform(connection *grpc.ClientConn, call map[string]any) error {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	if call["f"] == "status" {
		return status(ctx, connection, call)
	}
	store := etcd.NewKVClient(connection)
	key := bytes(call["key"])
	switch call["f"] {
	case "read":
		found, err := store.Range(ctx, &etcd.RangeRequest{Key: key})
		for _, pair := range found.GetKvs() {
			call["value"] = string(pair.Value)
		}
		return err
	case "write":
		_, err := store.Put(ctx, &etcd.PutRequest{Key: key, Value: bytes(call["value"])})
		return err
	}
	values := call["value"].([]any)
	holds := &etcd.Compare{Key: key, Target: etcd.Compare_VALUE, TargetUnion: &etcd.Compare_Value{Value: bytes(values[0])}}
	put := &etcd.RequestOp{Request: &etcd.RequestOp_RequestPut{RequestPut: &etcd.PutRequest{Key: key, Value: bytes(values[1])}}}
	done, err := store.Txn(ctx, &etcd.TxnRequest{Compare: []*etcd.Compare{holds}, Success: []*etcd.RequestOp{put}})
	if err == nil {
		call["swapped"] = done.Succeeded
	}
	return err
}

func bytes(text any) []byte {
	return []byte(text.(string))
}
