-- Upgrades durable timers from stored format 1 to 2, on H2.
-- H2 commits at each change to a table. If this is cut short, run it again from the top.

-- Format 1 set this to 0, which H2 remembers, and which stops it from compacting its file.
set write_delay 500;

create table if not exists timewheel_instances (
  id    varchar(36) primary key,
  beats bigint      not null
);

create table if not exists timewheel_timers_v2 (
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

-- Does something only if an earlier run was cut short just before its last statement.
create table if not exists timewheel_timers (
  task_instance varchar, task_data bytea, execution_time timestamp with time zone,
  picked boolean, consecutive_failures int, state varchar
);

-- A claimed timer goes to an instance that never writes a heartbeat, and is taken over from it.
-- A space before a payload marks it as written by format 1, which chose its mapper differently.
merge into timewheel_timers_v2 (timer_key, name, status, due_at, payload, attempts, claimed_by)
key (timer_key, name)
select
  substring(task_instance, locate(':', task_instance) + 1),
  left(task_instance, locate(':', task_instance) - 1),
  case when state <> 'armed' then state when picked then 'running' else 'waiting' end,
  execution_time,
  X'20' || task_data,
  consecutive_failures,
  case when picked or state in ('moved', 'cancelled') then 'format-1' end
from timewheel_timers;

drop table timewheel_timers;

alter table timewheel_timers_v2 rename to timewheel_timers;
