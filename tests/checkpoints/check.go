// Checks assize's notes and proofs with the code of Go's checksum database.
//
//	check key NAME             prints a signing key and its public key
//	check note KEY NOTE LEDGER checks a checkpoint against the ledger's lines
//	check bundle KEY BUNDLE    checks a bundle's checkpoint and proof
package main

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func open(key string, signed []byte) (int64, tlog.Hash) {
	opened := must(note.Open(signed, note.VerifierList(must(note.NewVerifier(key)))))
	lines := strings.Split(opened.Text, "\n")
	return must(strconv.ParseInt(lines[1], 10, 64)), must(tlog.ParseHash(lines[2]))
}

func checkNote(key string, signed, ledger []byte) {
	size, root := open(key, signed)
	var stored []tlog.Hash
	reader := tlog.HashReaderFunc(func(indexes []int64) (hashes []tlog.Hash, _ error) {
		for _, index := range indexes {
			hashes = append(hashes, stored[index])
		}
		return
	})
	for number, line := range bytes.Split(ledger, []byte("\n"))[:size] {
		stored = append(stored, must(tlog.StoredHashes(int64(number), line, reader))...)
	}
	if must(tlog.TreeHash(size, reader)) != root {
		log.Fatal("the roots differ")
	}
}

func checkBundle(key string, bundle []byte) {
	var first struct {
		Data struct {
			Record, Checkpoint string
			Proof              tlog.RecordProof
		}
	}
	check(json.NewDecoder(bytes.NewReader(bundle)).Decode(&first))
	var record struct{ Seq int64 }
	check(json.Unmarshal([]byte(first.Data.Record), &record))
	size, root := open(key, []byte(first.Data.Checkpoint))
	check(tlog.CheckRecord(first.Data.Proof, size, root, record.Seq, tlog.RecordHash([]byte(first.Data.Record))))
}

func main() {
	file := func(place int) []byte { return must(os.ReadFile(os.Args[place])) }
	switch os.Args[1] {
	case "key":
		private, public, err := note.GenerateKey(rand.Reader, os.Args[2])
		check(err)
		fmt.Printf("%s\n%s\n", private, public)
	case "note":
		checkNote(os.Args[2], file(3), file(4))
	case "bundle":
		checkBundle(os.Args[2], file(3))
	default:
		log.Fatal("no such command")
	}
}
