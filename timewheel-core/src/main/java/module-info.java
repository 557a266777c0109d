/** A hierarchical timing wheel, and the timers built on it. */
@SuppressWarnings("requires-automatic") // Reactor names its module in its manifest.
module io.timewheel {
  requires static com.google.errorprone.annotations;
  requires static io.netty.common;
  requires static org.jspecify;
  requires static reactor.core;

  exports io.timewheel;
  exports io.timewheel.adapter;
}
