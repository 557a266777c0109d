package io.timewheel.spring.autoconfigure;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.timewheel.spring.durable.internal.handler.Jackson2Codec;
import io.timewheel.spring.durable.internal.handler.Jackson3Codec;
import io.timewheel.spring.durable.internal.handler.PayloadCodec;
import java.io.IOException;
import java.lang.reflect.Type;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.annotation.Order;
import org.springframework.util.function.SingletonSupplier;
import tools.jackson.databind.json.JsonMapper;

/** Finds the application's own mapper for payloads, of either Jackson version. */
final class PayloadCodecs {
  /** Only Boot 4 has this class. On 3.5, Jackson 3 can only be some library's dependency. */
  private static final String BOOT_4 = "org.springframework.boot.EnvironmentPostProcessor";

  private PayloadCodecs() {}

  /** A version of Jackson that is on the class path. */
  interface Source {
    /**
     * Null if the application has no JSON mapper of this version, or several and none is primary.
     */
    @Nullable PayloadCodec ofApplication();

    PayloadCodec ofNewMapper();
  }

  /** Takes the first source for which the application has a mapper, or else the first of all. */
  static PayloadCodec choose(List<Source> sources) {
    Source first = sources.get(0);
    for (Source source : sources) {
      PayloadCodec codec = source.ofApplication();
      if (codec != null) {
        return source.equals(first)
            ? codec
            : new WithFormatOne(codec, SingletonSupplier.of(first::ofNewMapper));
      }
    }
    return first.ofNewMapper();
  }

  /**
   * Stored format 1 always used the first source, even if that meant a new mapper, which may name
   * fields differently. The upgrade puts a space before each payload that it wrote.
   */
  private record WithFormatOne(PayloadCodec current, SingletonSupplier<PayloadCodec> formatOne)
      implements PayloadCodec {
    @Override
    public byte[] write(@Nullable Object payload) throws IOException {
      return current.write(payload);
    }

    @Override
    public @Nullable Object read(byte[] json, Type type) throws IOException {
      boolean upgraded = json.length > 0 && json[0] == ' ';
      return (upgraded ? formatOne.obtain() : current).read(json, type);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(value = JsonMapper.class, name = BOOT_4)
  @Lazy
  @Order(1)
  static class Jackson3 implements Source {
    private final ObjectProvider<JsonMapper> mappers;

    Jackson3(ObjectProvider<JsonMapper> mappers) {
      this.mappers = mappers;
    }

    @Override
    public @Nullable PayloadCodec ofApplication() {
      JsonMapper mapper = mappers.getIfUnique();
      return mapper == null ? null : new Jackson3Codec(mapper);
    }

    @Override
    public PayloadCodec ofNewMapper() {
      return new Jackson3Codec(new JsonMapper());
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(ObjectMapper.class)
  @Lazy
  @Order(2)
  static class Jackson2 implements Source {
    private final ObjectProvider<ObjectMapper> mappers;

    Jackson2(ObjectProvider<ObjectMapper> mappers) {
      this.mappers = mappers;
    }

    /** The mappers for XML and YAML are of this type too. */
    @Override
    public @Nullable PayloadCodec ofApplication() {
      ObjectMapper mapper = mappers.getIfUnique();
      return mapper == null
              || !JsonFactory.FORMAT_NAME_JSON.equals(mapper.getFactory().getFormatName())
          ? null
          : new Jackson2Codec(mapper);
    }

    @Override
    public PayloadCodec ofNewMapper() {
      return new Jackson2Codec(new ObjectMapper().findAndRegisterModules());
    }
  }
}
