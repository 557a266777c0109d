package io.timewheel.spring.durable.internal.handler;

import java.io.IOException;
import java.lang.reflect.Type;
import org.jspecify.annotations.Nullable;

/**
 * Turns payloads into UTF-8 JSON and back, with a copy of the application's Jackson mapper.
 *
 * <p>That mapper is set up for a web layer, and its settings and the payload's class can change
 * while timers are stored. The copy writes only what the mapper itself can read, and differs so:
 *
 * <ul>
 *   <li>A field that the payload lacks gets its default, and one that the class lacks is ignored.
 *   <li>A field is found under any of Jackson's naming strategies. One that is spelt in yet another
 *       way, an unknown enum constant or unexpected root wrapping makes reading fail.
 *   <li>Writing keeps empty values, type ids in containers, zones and the time of a date.
 * </ul>
 */
public interface PayloadCodec {
  /** Returns the JSON of a payload. */
  byte[] write(@Nullable Object payload) throws IOException;

  /** Reads JSON as the type of a handler's parameter. */
  @Nullable Object read(byte[] json, Type type) throws IOException;
}
