package io.timewheel.spring.durable.internal.handler;

import java.io.IOException;
import java.lang.reflect.Type;
import org.jspecify.annotations.Nullable;

/**
 * Turns payloads into UTF-8 JSON and back. The starter supplies one from the application's Jackson.
 */
public interface PayloadCodec {
  /** Returns the JSON of a payload. */
  byte[] write(@Nullable Object payload) throws IOException;

  /** Reads JSON as the type of a handler's parameter. */
  @Nullable Object read(byte[] json, Type type) throws IOException;
}
