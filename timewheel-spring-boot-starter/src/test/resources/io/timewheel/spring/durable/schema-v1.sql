-- Durable timers, stored format 1, for PostgreSQL and H2.
-- Every column but "state" is one that db-scheduler expects.
create table if not exists timewheel_timers (
  task_name            varchar(40)  not null,
  task_instance        varchar(300) not null,
  task_data            bytea,
  execution_time       timestamp(6) with time zone not null,
  picked               boolean      not null,
  picked_by            varchar(50),
  last_heartbeat       timestamp(6) with time zone,
  last_success         timestamp(6) with time zone,
  last_failure         timestamp(6) with time zone,
  consecutive_failures int          not null,
  version              bigint       not null,
  state                varchar(10)  not null,
  primary key (task_name, task_instance),
  -- The index of due timers. "create index if not exists" would lock a live table at every start.
  constraint timewheel_timers_due unique (picked, execution_time, task_instance)
);
