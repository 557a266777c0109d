-- Durable timers, stored format 2, for MySQL 8 and MariaDB.
-- Times are microseconds since 1970 UTC, and a key is its UTF-8 bytes.
create table if not exists timewheel_timers (
  timer_key     varbinary(600) not null,
  name          varchar(64)    not null,
  status        varchar(10)    not null,
  due_at        bigint         not null,
  payload       mediumblob     not null,
  attempts      int            default 0 not null,
  crashes       int            default 0 not null,
  claimed_by    varchar(36),
  scheduled_for bigint,
  recurrence    varchar(500),
  last_error    varchar(2000),
  trace_context varchar(1000),
  primary key (timer_key, name),
  index timewheel_timers_queues (status, name, due_at)
) engine = InnoDB, character set utf8mb4, collate utf8mb4_bin;

create table if not exists timewheel_instances (
  id    varchar(36) primary key,
  beats bigint      not null
) engine = InnoDB, character set utf8mb4, collate utf8mb4_bin;
