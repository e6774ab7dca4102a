package record

import (
	"context"
	"fmt"
	"strings"
)

// migrations lead from an empty database to today's tables. One that has been released is never edited.
// MySQL cannot undo a change of schema, so each statement must be safe to run again.
//
// The record's rows have a serial key, and no unique one: a binding's identity is too long for an index, and
// MySQL would take "a" and "a " for one name. Rows that people add by hand need only the documented columns.
var migrations = [][]string{{
	`CREATE TABLE IF NOT EXISTS rmq_queues (
		name {name} NOT NULL, vhost {name} NOT NULL,
		durable BOOLEAN NOT NULL DEFAULT TRUE, auto_delete BOOLEAN NOT NULL DEFAULT FALSE,
		arguments {text}, cluster_name {name} NOT NULL, description {text}, id {serial}){options}`,
	`CREATE TABLE IF NOT EXISTS rmq_exchanges (
		name {name} NOT NULL, vhost {name} NOT NULL, type {name} NOT NULL,
		durable BOOLEAN NOT NULL DEFAULT TRUE, auto_delete BOOLEAN NOT NULL DEFAULT FALSE, internal BOOLEAN NOT NULL DEFAULT FALSE,
		arguments {text}, cluster_name {name} NOT NULL, description {text}, id {serial}){options}`,
	`CREATE TABLE IF NOT EXISTS rmq_bindings (
		source {name} NOT NULL, vhost {name} NOT NULL, destination {name} NOT NULL, destination_type {name} NOT NULL,
		routing_key {name} NOT NULL DEFAULT '',
		arguments {text}, cluster_name {name} NOT NULL, description {text}, id {serial}){options}`,
	`CREATE TABLE IF NOT EXISTS rmq_requests (
		id {serial}, cluster_name {name} NOT NULL, state {name} NOT NULL, summary {text} NOT NULL,
		requester {text} NOT NULL, reason {text} NOT NULL, filed_at {name} NOT NULL,
		decider {text} NOT NULL, comment {text} NOT NULL, error {text} NOT NULL,
		edits {text} NOT NULL, confirmed {text} NOT NULL){options}`,
	`CREATE TABLE IF NOT EXISTS rmq_audit (
		id {serial}, cluster_name {name} NOT NULL, logged_at {name} NOT NULL, actor {text} NOT NULL, action {name} NOT NULL,
		request_id BIGINT NOT NULL, subject {text} NOT NULL, reason {text} NOT NULL){options}`,
	`CREATE TABLE IF NOT EXISTS rmq_findings (
		id {serial}, cluster_name {name} NOT NULL, topic {name} NOT NULL, digest {name} NOT NULL, properties {text} NOT NULL){options}`,
	`CREATE TABLE IF NOT EXISTS rmq_outbox (
		id {serial}, cluster_name {name} NOT NULL, uid {name} NOT NULL, event {name} NOT NULL, properties {text} NOT NULL){options}`,
}}

var columnTypes = map[string]*strings.Replacer{
	"sqlite":   strings.NewReplacer("{serial}", "INTEGER PRIMARY KEY AUTOINCREMENT", "{name}", "TEXT", "{text}", "TEXT", "{options}", ""),
	"postgres": strings.NewReplacer("{serial}", "bigserial PRIMARY KEY", "{name}", "text", "{text}", "text", "{options}", ""),
	"mysql": strings.NewReplacer("{serial}", "BIGINT AUTO_INCREMENT PRIMARY KEY", "{name}", "VARCHAR(255)", "{text}", "LONGTEXT",
		"{options}", " ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin"),
}

// Migrate brings the tables up to date, unless it has done so already. Every other method begins with it,
// so a database may be down when the collector starts.
func (s *Store) Migrate(ctx context.Context) error {
	s.migrating.Lock()
	defer s.migrating.Unlock()
	if s.migrated {
		return nil
	}
	version, err := s.version(ctx)
	if err != nil {
		return err
	} else if version > len(migrations) {
		return fmt.Errorf("its tables are of version %d, from a newer Reflex; this one knows version %d", version, len(migrations))
	}
	for ; version < len(migrations); version++ {
		for _, statement := range append(migrations[version], fmt.Sprintf("INSERT INTO rmq_migrations (version) VALUES (%d)", version+1)) {
			if _, err := s.db.ExecContext(ctx, columnTypes[s.driver].Replace(statement)); err != nil {
				return fmt.Errorf("migration %d: %w", version+1, err)
			}
		}
	}
	s.migrated = true
	return nil
}

func (s *Store) version(ctx context.Context) (version int, err error) {
	const query = "SELECT coalesce(max(version), 0) FROM rmq_migrations"
	if s.db.QueryRowContext(ctx, query).Scan(&version) == nil {
		return version, nil // so the account needs no right to create tables once they are there
	}
	if _, err = s.db.ExecContext(ctx, "CREATE TABLE IF NOT EXISTS rmq_migrations (version INTEGER PRIMARY KEY)"); err == nil {
		err = s.db.QueryRowContext(ctx, query).Scan(&version)
	}
	return version, err
}
