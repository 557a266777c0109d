package io.timewheel.spring.durable.internal.handler;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.AnnotationIntrospector;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonSerializable;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.PropertyName;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.PropertyNamingStrategy;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.deser.DeserializationProblemHandler;
import com.fasterxml.jackson.databind.introspect.Annotated;
import com.fasterxml.jackson.databind.introspect.AnnotatedMember;
import com.fasterxml.jackson.databind.introspect.AnnotatedParameter;
import com.fasterxml.jackson.databind.introspect.AnnotationIntrospectorPair;
import com.fasterxml.jackson.databind.jsontype.TypeSerializer;
import com.fasterxml.jackson.databind.util.StdDateFormat;
import java.io.IOException;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** The {@link PayloadCodec} for Jackson 2. Keep it in step with {@link Jackson3Codec}. */
public final class Jackson2Codec implements PayloadCodec {
  private final ObjectMapper mapper;

  /** One for each handler's type of payload. */
  private final Map<Type, ObjectReader> readers = new ConcurrentHashMap<>();

  /** If the JSON names a container's class, no copy of another class can stand for it. */
  private final boolean namesContainers;

  /** Leaves the application's mapper as it is. */
  public Jackson2Codec(ObjectMapper application) {
    boolean wraps = application.isEnabled(DeserializationFeature.UNWRAP_ROOT_VALUE);
    mapper =
        new Copy(application)
            .setDefaultPropertyInclusion(
                JsonInclude.Value.construct(JsonInclude.Include.ALWAYS, JsonInclude.Include.ALWAYS))
            .configure(SerializationFeature.WRAP_ROOT_VALUE, wraps)
            .enable(SerializationFeature.WRITE_DATES_WITH_ZONE_ID)
            .disable(SerializationFeature.WRITE_DATES_WITH_CONTEXT_TIME_ZONE)
            .configure(
                DeserializationFeature.READ_DATE_TIMESTAMPS_AS_NANOSECONDS,
                application.isEnabled(SerializationFeature.WRITE_DATE_TIMESTAMPS_AS_NANOSECONDS))
            .disable(
                DeserializationFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE,
                DeserializationFeature.READ_UNKNOWN_ENUM_VALUES_AS_NULL,
                DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES,
                DeserializationFeature.FAIL_ON_MISSING_CREATOR_PROPERTIES)
            .addHandler(new UnknownFields());
    mapper.setAnnotationIntrospectors(
        mapper.getSerializationConfig().getAnnotationIntrospector(),
        new OtherNames(
            mapper.getDeserializationConfig().getAnnotationIntrospector(),
            mapper.getPropertyNamingStrategy()));
    if (!(mapper.getDateFormat() instanceof StdDateFormat)) {
      mapper
          .configOverride(Date.class)
          .setFormat(JsonFormat.Value.forShape(JsonFormat.Shape.NUMBER));
    }
    namesContainers = wraps || mapper.getSerializationConfig().getDefaultTyper(null) != null;
  }

  @Override
  public byte[] write(@Nullable Object payload) throws IOException {
    return mapper.writeValueAsBytes(
        namesContainers ? payload : Containers.replaceValues(payload, WithTypeId::new));
  }

  @Override
  public @Nullable Object read(byte[] json, Type type) throws IOException {
    return readers.computeIfAbsent(type, this::readerFor).readValue(json);
  }

  private ObjectReader readerFor(Type type) {
    ObjectReader reader = mapper.readerFor(mapper.constructType(type));
    // A null payload must not reach a handler as 0: only a field may be missing.
    boolean primitive = type instanceof Class<?> plain && plain.isPrimitive();
    return primitive ? reader : reader.without(DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES);
  }

  /** {@link ObjectMapper#copy} refuses a subclass that does not override it. */
  @SuppressWarnings("serial")
  private static final class Copy extends ObjectMapper {
    Copy(ObjectMapper original) {
      super(original);
    }
  }

  /** Is written as its value would be if that were the whole payload. */
  private record WithTypeId(Object value) implements JsonSerializable {
    @Override
    public void serialize(JsonGenerator json, SerializerProvider context) throws IOException {
      context.defaultSerializeValue(value, json);
    }

    @Override
    public void serializeWithType(
        JsonGenerator json, SerializerProvider context, TypeSerializer ids) throws IOException {
      serialize(json, context);
    }
  }

  /** Gives each property its names under the other strategies as aliases. */
  @SuppressWarnings("serial")
  private static final class OtherNames extends AnnotationIntrospectorPair {
    private static final List<PropertyNamingStrategy> STRATEGIES =
        List.of(
            PropertyNamingStrategies.LOWER_CAMEL_CASE,
            PropertyNamingStrategies.UPPER_CAMEL_CASE,
            PropertyNamingStrategies.SNAKE_CASE,
            PropertyNamingStrategies.UPPER_SNAKE_CASE,
            PropertyNamingStrategies.LOWER_CASE,
            PropertyNamingStrategies.KEBAB_CASE,
            PropertyNamingStrategies.LOWER_DOT_CASE);

    private final PropertyNamingStrategy current;

    OtherNames(AnnotationIntrospector annotations, @Nullable PropertyNamingStrategy current) {
      super(annotations, AnnotationIntrospector.nopInstance());
      this.current = Objects.requireNonNullElse(current, PropertyNamingStrategies.LOWER_CAMEL_CASE);
    }

    @Override
    public @Nullable List<PropertyName> findPropertyAliases(Annotated annotated) {
      List<PropertyName> declared = super.findPropertyAliases(annotated);
      PropertyName explicit = findNameForDeserialization(annotated);
      if (!(annotated instanceof AnnotatedMember member)
          || member.getMember() == null
          || (explicit != null && explicit.hasSimpleName())) {
        return declared;
      }
      String implicit = findImplicitPropertyName(member);
      String name =
          StringUtils.hasLength(implicit)
              ? implicit
              : StoredNames.inJava(
                  member.getMember(),
                  member instanceof AnnotatedParameter parameter ? parameter.getIndex() : -1);
      List<PropertyName> aliases = new ArrayList<>(Objects.requireNonNullElse(declared, List.of()));
      // An alias gets no prefix from @JsonUnwrapped, so today's name could be another field's.
      String today =
          current instanceof PropertyNamingStrategies.NamingBase
              ? current.nameForField(null, null, name)
              : null;
      STRATEGIES.stream()
          .map(strategy -> strategy.nameForField(null, null, name))
          .distinct()
          .filter(other -> !other.equals(today))
          .forEach(other -> aliases.add(PropertyName.construct(other)));
      return aliases;
    }
  }

  private static final class UnknownFields extends DeserializationProblemHandler {
    @Override
    public boolean handleUnknownProperty(
        DeserializationContext context,
        JsonParser json,
        JsonDeserializer<?> deserializer,
        Object beanOrClass,
        String name) {
      Class<?> type = beanOrClass instanceof Class<?> given ? given : beanOrClass.getClass();
      StoredNames.checkRemoved(
          name,
          deserializer.getKnownPropertyNames(),
          context.getConfig().findRootName(type).getSimpleName());
      return false;
    }
  }
}
