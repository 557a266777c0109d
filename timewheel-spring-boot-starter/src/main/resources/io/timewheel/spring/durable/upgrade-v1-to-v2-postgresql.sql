-- Upgrades durable timers from stored format 1 to 2, on PostgreSQL.
-- Run it as one transaction, as Flyway, Liquibase and "psql --single-transaction" do.
-- The table is changed in place, so it keeps its owner and grants.

-- First, because from here on an instance of the old version can change nothing.
alter table timewheel_timers rename column task_instance to timer_key;
alter table timewheel_timers rename column state to status;
alter table timewheel_timers rename column execution_time to due_at;
alter table timewheel_timers rename column task_data to payload;
alter table timewheel_timers rename column consecutive_failures to attempts;

alter table timewheel_timers
  add column name          varchar(64),
  add column crashes       int default 0 not null,
  add column claimed_by    varchar(36),
  add column scheduled_for timestamp(6) with time zone,
  add column recurrence    varchar(500),
  add column last_error    varchar(2000),
  add column trace_context varchar(1000);

-- One rewrite of the table, which reads each row as it was.
-- A claimed timer goes to an instance that never writes a heartbeat, and is taken over from it.
-- A space before a payload marks it as written by format 1, which chose its mapper differently.
alter table timewheel_timers
  alter column payload    type bytea        using decode('20', 'hex') || payload,
  alter column name       type varchar(64)  collate "C" using split_part(timer_key, ':', 1),
  alter column timer_key  type varchar(200) collate "C" using substr(timer_key, strpos(timer_key, ':') + 1),
  alter column claimed_by type varchar(36)  using
    case when picked or status in ('moved', 'cancelled') then 'format-1' end,
  alter column status     type varchar(10)  collate "C" using
    case when status <> 'armed' then status when picked then 'running' else 'waiting' end,
  drop constraint timewheel_timers_due,
  drop column task_name;

alter table timewheel_timers
  drop column picked,
  drop column picked_by,
  drop column last_heartbeat,
  drop column last_success,
  drop column last_failure,
  drop column version,
  alter column name     set not null,
  alter column payload  set not null,
  alter column attempts set default 0,
  add primary key (timer_key, name);

create index timewheel_timers_queues on timewheel_timers (status, name, due_at, timer_key);

create table if not exists timewheel_instances (
  id    varchar(36) primary key,
  beats bigint      not null
);
