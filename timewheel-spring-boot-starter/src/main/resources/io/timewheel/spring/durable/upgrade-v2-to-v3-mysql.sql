-- Upgrades durable timers from stored format 2 to 3, on MySQL 8 and MariaDB.
-- It only adds, so instances of format 2 can go on running. If it is cut short, run it again.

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

-- Last and in one statement, since these servers cannot add a column only if it is missing.
alter table timewheel_timers
  add column claim_number bigint default 0 not null,
  add column claimed_at bigint,
  add column planned_at bigint,
  add column succeeded_at bigint,
  add column next_at bigint,
  add column next_payload mediumblob,
  add column requested boolean default false not null,
  add index timewheel_timers_planned (planned_at);
