-- Durable timers, stored format 3, for MySQL 8 and MariaDB.
-- Times are microseconds since 1970 UTC, and a key is its UTF-8 bytes.

create table if not exists timewheel_instances (
  id    varchar(36) primary key,
  beats bigint not null
) engine = InnoDB, character set utf8mb4, collate utf8mb4_bin;

create table if not exists timewheel_names (
  name         varchar(64) primary key,
  paused       boolean default false not null,
  seen_at      bigint,
  missed_until bigint
) engine = InnoDB, character set utf8mb4, collate utf8mb4_bin;

create table if not exists timewheel_runs (
  id              bigint auto_increment primary key,
  timer_key       varbinary(600) not null,
  name            varchar(64) not null,
  due_at          bigint not null,
  started_at      bigint not null,
  duration_micros bigint not null,
  instance        varchar(36) not null,
  attempt         int not null,
  outcome         varchar(12) not null,
  error           varchar(2000),
  index timewheel_runs_by_name (name, id),
  index timewheel_runs_by_key (timer_key, name, id)
) engine = InnoDB, character set utf8mb4, collate utf8mb4_bin;

create table if not exists timewheel_receipts (
  timer_key    varbinary(600) not null,
  name         varchar(64) not null,
  claimed_by   varchar(36) not null,
  claim_number bigint not null,
  committed    boolean not null,
  written_at   bigint not null,
  primary key (timer_key, name, claimed_by, claim_number)
) engine = InnoDB, character set utf8mb4, collate utf8mb4_bin;

create table if not exists timewheel_version (
  stored_format int primary key
) engine = InnoDB, character set utf8mb4, collate utf8mb4_bin;
insert ignore into timewheel_version values (3);

create table if not exists timewheel_timers (
  timer_key     varbinary(600) not null,
  name          varchar(64) not null,
  status        varchar(10) not null,
  due_at        bigint not null,
  payload       mediumblob not null,
  attempts      int default 0 not null,
  crashes       int default 0 not null,
  claimed_by    varchar(36),
  scheduled_for bigint,
  recurrence    varchar(500),
  last_error    varchar(2000),
  trace_context varchar(1000),
  claim_number  bigint default 0 not null,
  claimed_at    bigint,
  planned_at    bigint,
  succeeded_at  bigint,
  next_at       bigint,
  next_payload  mediumblob,
  requested     boolean default false not null,
  primary key (timer_key, name),
  index timewheel_timers_queues (status, name, due_at),
  index timewheel_timers_planned (planned_at)
) engine = InnoDB, character set utf8mb4, collate utf8mb4_bin;
