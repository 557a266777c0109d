/** A hierarchical timing wheel, and the timers built on it. */
module io.timewheel {
  requires java.management;
  requires static com.google.errorprone.annotations;
  requires static org.jspecify;

  exports io.timewheel;
}
