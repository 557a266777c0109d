package io.timewheel.spring.durable.internal.handler;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonInclude;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.databind.AnnotationIntrospector;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JacksonSerializable;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.PropertyName;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.PropertyNamingStrategy;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.SerializationFeature;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.cfg.DateTimeFeature;
import tools.jackson.databind.cfg.EnumFeature;
import tools.jackson.databind.cfg.MapperConfig;
import tools.jackson.databind.deser.DeserializationProblemHandler;
import tools.jackson.databind.introspect.Annotated;
import tools.jackson.databind.introspect.AnnotatedMember;
import tools.jackson.databind.introspect.AnnotatedParameter;
import tools.jackson.databind.introspect.AnnotationIntrospectorPair;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.jsontype.TypeSerializer;
import tools.jackson.databind.util.StdDateFormat;

/** The {@link PayloadCodec} for Jackson 3. Keep it in step with {@link Jackson2Codec}. */
public final class Jackson3Codec implements PayloadCodec {
  private final JsonMapper mapper;

  /** One for each handler's type of payload. */
  private final Map<Type, ObjectReader> readers = new ConcurrentHashMap<>();

  /** If the JSON names a container's class, no copy of another class can stand for it. */
  private final boolean namesContainers;

  /** Leaves the application's mapper as it is. */
  public Jackson3Codec(JsonMapper application) {
    boolean wraps = application.isEnabled(DeserializationFeature.UNWRAP_ROOT_VALUE);
    var writing = application.serializationConfig();
    JsonMapper.Builder copy =
        application
            .rebuild()
            .changeDefaultPropertyInclusion(
                any ->
                    JsonInclude.Value.construct(
                        JsonInclude.Include.ALWAYS, JsonInclude.Include.ALWAYS))
            .configure(SerializationFeature.WRAP_ROOT_VALUE, wraps)
            .enable(DateTimeFeature.WRITE_DATES_WITH_ZONE_ID)
            .disable(DateTimeFeature.WRITE_DATES_WITH_CONTEXT_TIME_ZONE)
            .configure(
                DateTimeFeature.READ_DATE_TIMESTAMPS_AS_NANOSECONDS,
                writing.isEnabled(DateTimeFeature.WRITE_DATE_TIMESTAMPS_AS_NANOSECONDS))
            .disable(DateTimeFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE)
            .disable(EnumFeature.READ_UNKNOWN_ENUM_VALUES_AS_NULL)
            .disable(
                DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES,
                DeserializationFeature.FAIL_ON_MISSING_CREATOR_PROPERTIES)
            .addHandler(new UnknownFields());
    copy.annotationIntrospector(
        new OtherNames(copy.annotationIntrospector(), writing.getPropertyNamingStrategy()));
    if (!(writing.getDateFormat() instanceof StdDateFormat)) {
      copy.withConfigOverride(
          Date.class, date -> date.setFormat(JsonFormat.Value.forShape(JsonFormat.Shape.NUMBER)));
    }
    mapper = copy.build();
    namesContainers = wraps || writing.getDefaultTyper(null) != null;
  }

  @Override
  public byte[] write(@Nullable Object payload) {
    return mapper.writeValueAsBytes(
        namesContainers ? payload : Containers.replaceValues(payload, WithTypeId::new));
  }

  @Override
  public @Nullable Object read(byte[] json, Type type) {
    return readers.computeIfAbsent(type, this::readerFor).readValue(json);
  }

  private ObjectReader readerFor(Type type) {
    ObjectReader reader = mapper.readerFor(mapper.constructType(type));
    // A null payload must not reach a handler as 0: only a field may be missing.
    boolean primitive = type instanceof Class<?> plain && plain.isPrimitive();
    return primitive ? reader : reader.without(DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES);
  }

  /** Is written as its value would be if that were the whole payload. */
  private record WithTypeId(Object value) implements JacksonSerializable {
    @Override
    public void serialize(JsonGenerator json, SerializationContext context) {
      context.writeValue(json, value);
    }

    @Override
    public void serializeWithType(
        JsonGenerator json, SerializationContext context, TypeSerializer ids) {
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
    public @Nullable List<PropertyName> findPropertyAliases(
        MapperConfig<?> config, Annotated annotated) {
      List<PropertyName> declared = super.findPropertyAliases(config, annotated);
      PropertyName explicit = findNameForDeserialization(config, annotated);
      if (!(annotated instanceof AnnotatedMember member)
          || member.getMember() == null
          || (explicit != null && explicit.hasSimpleName())) {
        return declared;
      }
      String implicit = findImplicitPropertyName(config, member);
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
        ValueDeserializer<?> deserializer,
        Object beanOrClass,
        String name) {
      Class<?> type = beanOrClass instanceof Class<?> given ? given : beanOrClass.getClass();
      StoredNames.checkRemoved(
          name, deserializer.getKnownPropertyNames(), context.findRootName(type).getSimpleName());
      return false;
    }
  }
}
