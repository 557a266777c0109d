package io.timewheel.spring.autoconfigure;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.timewheel.spring.durable.PayloadCodec;
import java.io.IOException;
import java.lang.reflect.Type;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import tools.jackson.databind.json.JsonMapper;

/** Payloads go through the application's own mapper: Jackson 3 on Boot 4, Jackson 2 on Boot 3.5. */
final class PayloadCodecs {
  /** Only Boot 4 has this class. On 3.5, Jackson 3 can only be some library's dependency. */
  private static final String BOOT_4 = "org.springframework.boot.EnvironmentPostProcessor";

  private PayloadCodecs() {}

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(value = JsonMapper.class, name = BOOT_4)
  static class Jackson3 {
    @Bean
    @ConditionalOnMissingBean
    PayloadCodec durablePayloadCodec(ObjectProvider<JsonMapper> mappers) {
      JsonMapper mapper = mappers.getIfUnique(JsonMapper::new);
      return new PayloadCodec() {
        @Override
        public byte[] write(@Nullable Object payload) {
          return mapper.writeValueAsBytes(payload);
        }

        @Override
        public @Nullable Object read(byte[] json, Type type) {
          return mapper.readValue(json, mapper.constructType(type));
        }
      };
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(ObjectMapper.class)
  static class Jackson2 {
    @Bean
    @ConditionalOnMissingBean
    PayloadCodec durablePayloadCodec(ObjectProvider<ObjectMapper> mappers) {
      ObjectMapper mapper = mappers.getIfUnique(() -> new ObjectMapper().findAndRegisterModules());
      return new PayloadCodec() {
        @Override
        public byte[] write(@Nullable Object payload) throws IOException {
          return mapper.writeValueAsBytes(payload);
        }

        @Override
        public @Nullable Object read(byte[] json, Type type) throws IOException {
          return mapper.readValue(json, mapper.constructType(type));
        }
      };
    }
  }
}
