-- Durable timers, stored format 2, for H2.
create table if not exists timewheel_timers (
  timer_key     varchar_casesensitive(200) not null,
  name          varchar_casesensitive(64)  not null,
  status        varchar(10) not null,
  due_at        timestamp(6) with time zone not null,
  payload       bytea       not null,
  attempts      int         default 0 not null,
  crashes       int         default 0 not null,
  claimed_by    varchar(36),
  scheduled_for timestamp(6) with time zone,
  recurrence    varchar(500),
  last_error    varchar(2000),
  trace_context varchar(1000),
  primary key (timer_key, name),
  -- An index, written as a constraint so that one statement makes the whole table.
  constraint timewheel_timers_queues unique (status, name, due_at, timer_key)
);

create table if not exists timewheel_instances (
  id    varchar(36) primary key,
  beats bigint      not null
);
