package io.timewheel.sample;

/** An order, which expires unless it is paid in time. */
record Order(String id, Status status) {
  enum Status {
    OPEN,
    PAID,
    EXPIRED
  }
}
