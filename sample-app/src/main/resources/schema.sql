create table if not exists orders (
  id         varchar(36) primary key,
  status     varchar(10) not null,
  expires_at timestamp with time zone not null
);

create index if not exists orders_by_status on orders (status);
