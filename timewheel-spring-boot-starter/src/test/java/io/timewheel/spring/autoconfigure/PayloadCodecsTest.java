package io.timewheel.spring.autoconfigure;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonAlias;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.PropertyNamingStrategy;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.jsontype.BasicPolymorphicTypeValidator;
import io.timewheel.spring.durable.internal.handler.PayloadCodec;
import java.io.IOException;
import java.lang.reflect.Type;
import java.text.SimpleDateFormat;
import java.time.DayOfWeek;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TimeZone;
import java.util.TreeSet;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.support.StaticListableBeanFactory;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.test.util.ReflectionTestUtils;
import tools.jackson.databind.DefaultTyping;
import tools.jackson.databind.cfg.DateTimeFeature;
import tools.jackson.databind.cfg.EnumFeature;
import tools.jackson.databind.json.JsonMapper;

/** Whatever the web layer's settings, a payload arrives as it was given or cannot be read. */
@SuppressWarnings("JavaUtilDate")
class PayloadCodecsTest {
  private static final List<String> NAMINGS =
      List.of(
          "LOWER_CAMEL_CASE",
          "UPPER_CAMEL_CASE",
          "SNAKE_CASE",
          "UPPER_SNAKE_CASE",
          "LOWER_CASE",
          "KEBAB_CASE",
          "LOWER_DOT_CASE");

  /** The codec, and the bare mapper, which is what an earlier version reads and writes with. */
  record Json(
      PayloadCodec codec,
      Function<Object, byte[]> bareWrite,
      BiFunction<byte[], Type, Object> bareRead) {
    Object roundTrip(Object payload, Type type) throws IOException {
      return codec.read(codec.write(payload), type);
    }

    Object read(String json, Type type) throws IOException {
      return codec.read(json.replace('\'', '"').getBytes(UTF_8), type);
    }
  }

  private static <T> ObjectProvider<T> bean(Class<T> type, T mapper) {
    return new StaticListableBeanFactory(Map.of("mapper", mapper)).getBeanProvider(type);
  }

  private static Json of(JsonMapper.Builder builder) {
    JsonMapper mapper = builder.build();
    return new Json(
        new PayloadCodecs.Jackson3(bean(JsonMapper.class, mapper)).ofApplication(),
        mapper::writeValueAsBytes,
        (json, type) -> mapper.readValue(json, mapper.constructType(type)));
  }

  private static Json of(ObjectMapper mapper) {
    return new Json(
        new PayloadCodecs.Jackson2(bean(ObjectMapper.class, mapper)).ofApplication(),
        payload -> {
          try {
            return mapper.writeValueAsBytes(payload);
          } catch (IOException e) {
            throw new AssertionError(e);
          }
        },
        (json, type) -> {
          try {
            return mapper.readValue(json, mapper.constructType(type));
          } catch (IOException e) {
            throw new AssertionError(e);
          }
        });
  }

  private static Json naming(int jackson, String name) {
    return jackson == 2
        ? of(
            new ObjectMapper()
                .setPropertyNamingStrategy(
                    (PropertyNamingStrategy)
                        ReflectionTestUtils.getField(PropertyNamingStrategies.class, name)))
        : of(
            JsonMapper.builder()
                .propertyNamingStrategy(
                    (tools.jackson.databind.PropertyNamingStrategy)
                        ReflectionTestUtils.getField(
                            tools.jackson.databind.PropertyNamingStrategies.class, name)));
  }

  private static Json plain(int jackson) {
    return jackson == 2 ? of(new ObjectMapper()) : of(JsonMapper.builder());
  }

  @JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "kind")
  @JsonSubTypes({@JsonSubTypes.Type(Card.class), @JsonSubTypes.Type(Cash.class)})
  interface Payment {}

  record Card(String lastDigits) implements Payment {}

  record Cash(int inCents) implements Payment {}

  record Line(String itemURLPath, int unitCount) {}

  public static class Customer {
    public String homeTown;
    private String firstName;
    private boolean wellKnown;

    public String getFirstName() {
      return firstName;
    }

    public void setFirstName(String name) {
      firstName = name;
    }

    public boolean isWellKnown() {
      return wellKnown;
    }

    public void setWellKnown(boolean known) {
      wellKnown = known;
    }
  }

  record Order(
      long orderId,
      Customer placedBy,
      List<Line> allLines,
      Payment paidBy,
      Map<String, Line> byCode,
      @JsonProperty("own_name") String pinnedName,
      @JsonAlias("former") String withAlias) {}

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void aPayloadOutlivesAnyChangeOfNaming(int jackson) throws IOException {
    var customer = new Customer();
    customer.homeTown = "Oslo";
    customer.setFirstName("Ann");
    customer.setWellKnown(true);
    var line = new Line("/tea", 2);
    var order =
        new Order(
            7,
            customer,
            List.of(line),
            new Card("1234"),
            Map.of("some_key", line, "someKey", line),
            "a",
            "b");
    for (String now : NAMINGS) {
      Json reader = naming(jackson, now);
      for (String then : NAMINGS) {
        assertThat(reader.codec().read(naming(jackson, then).bareWrite().apply(order), Order.class))
            .as("from %s to %s", then, now)
            .usingRecursiveComparison()
            .isEqualTo(order);
      }
      assertThat(reader.bareRead().apply(reader.codec().write(order), Order.class))
          .usingRecursiveComparison()
          .isEqualTo(order);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void fieldsMayStillBeAddedRemovedAndRenamed(int jackson) throws IOException {
    Json json = plain(jackson);
    assertThat(json.read("{'unit_count':2,'removed_field':1}", Line.class))
        .isEqualTo(new Line(null, 2));
    assertThat(json.read("{'removed':1}", Line.class)).isEqualTo(new Line(null, 0));
    assertThat(json.read("{'former':'b','pinned_name':'removed'}", Order.class))
        .isEqualTo(new Order(0, null, null, null, null, null, "b"));
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void aFieldInASpellingOfTheApplicationsOwnIsNotDropped(int jackson) {
    assertThatThrownBy(() -> plain(jackson).read("{'UNIT-COUNT':2}", Line.class))
        .hasStackTraceContaining("'unitCount' under another naming strategy");
    assertThatThrownBy(() -> plain(jackson).read("{'placedBy':{'First Name':'Ann'}}", Order.class))
        .hasStackTraceContaining("'firstName' under another naming strategy");
  }

  public static class Couple {
    @JsonUnwrapped(prefix = "other_")
    public Customer first = new Customer();

    @JsonUnwrapped public Customer second = new Customer();
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void unwrappedFieldsStayApart(int jackson) throws IOException {
    var couple = new Couple();
    couple.first.homeTown = "Oslo";
    couple.second.homeTown = "Rome";
    for (Json json : List.of(plain(jackson), naming(jackson, "SNAKE_CASE"))) {
      assertThat(json.roundTrip(couple, Couple.class)).usingRecursiveComparison().isEqualTo(couple);
    }
  }

  private static <T> void assertArrives(Json json, T payload, ParameterizedTypeReference<T> type)
      throws IOException {
    assertThat(json.roundTrip(payload, type.getType())).isEqualTo(payload);
    assertThat(json.bareRead().apply(json.codec().write(payload), type.getType()))
        .isEqualTo(payload);
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void valuesInContainersKeepTheirTypeIds(int jackson) throws IOException {
    Json json = plain(jackson);
    List<Payment> payments = new ArrayList<>(List.of(new Card("1234"), new Cash(5)));
    payments.add(null);
    assertArrives(json, payments, new ParameterizedTypeReference<List<Payment>>() {});
    assertArrives(json, Set.of(new Cash(5)), new ParameterizedTypeReference<Set<Payment>>() {});
    assertArrives(
        json,
        Map.of(DayOfWeek.MONDAY, payments),
        new ParameterizedTypeReference<Map<DayOfWeek, List<Payment>>>() {});
    assertArrives(
        json, payments.toArray(Payment[]::new), new ParameterizedTypeReference<Payment[]>() {});
    assertThat(json.roundTrip(payments.toArray(), Payment[].class))
        .isEqualTo(payments.toArray(Payment[]::new));
    if (jackson == 3) {
      assertArrives(
          json, Optional.of(new Cash(5)), new ParameterizedTypeReference<Optional<Payment>>() {});
    }
  }

  @Test
  void aMapperWithDefaultTypingKeepsTheContainersClass() throws IOException {
    var keys = new TreeSet<>(Set.of("a"));
    var validator2 = BasicPolymorphicTypeValidator.builder().allowIfSubType(TreeSet.class).build();
    var validator3 =
        tools.jackson.databind.jsontype.BasicPolymorphicTypeValidator.builder()
            .allowIfSubType(TreeSet.class)
            .build();
    for (Json json :
        List.of(
            of(
                new ObjectMapper()
                    .activateDefaultTyping(validator2, ObjectMapper.DefaultTyping.NON_FINAL)),
            of(JsonMapper.builder().activateDefaultTyping(validator3, DefaultTyping.NON_FINAL)))) {
      assertArrives(json, keys, new ParameterizedTypeReference<Set<String>>() {});
    }
  }

  record Basket(List<String> items, String note, Map<String, String> extras) {}

  @Test
  void emptyValuesAreStoredWhateverTheInclusion() throws IOException {
    var omitEmpty =
        JsonInclude.Value.construct(JsonInclude.Include.NON_EMPTY, JsonInclude.Include.NON_EMPTY);
    for (Json json :
        List.of(
            of(new ObjectMapper() {}.setDefaultPropertyInclusion(omitEmpty)),
            of(JsonMapper.builder().changeDefaultPropertyInclusion(any -> omitEmpty)))) {
      assertArrives(
          json,
          new Basket(List.of(), "", Map.of("gift", "")),
          new ParameterizedTypeReference<Basket>() {});
    }
  }

  private static Json root(int jackson, boolean wraps, boolean unwraps) {
    return jackson == 2
        ? of(
            new ObjectMapper()
                .configure(SerializationFeature.WRAP_ROOT_VALUE, wraps)
                .configure(DeserializationFeature.UNWRAP_ROOT_VALUE, unwraps))
        : of(
            JsonMapper.builder()
                .configure(tools.jackson.databind.SerializationFeature.WRAP_ROOT_VALUE, wraps)
                .configure(
                    tools.jackson.databind.DeserializationFeature.UNWRAP_ROOT_VALUE, unwraps));
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void rootWrappingNeverEmptiesAPayload(int jackson) throws IOException {
    var line = new Line("/tea", 2);
    for (boolean wraps : List.of(true, false)) {
      for (boolean unwraps : List.of(true, false)) {
        assertArrives(
            root(jackson, wraps, unwraps), line, new ParameterizedTypeReference<Line>() {});
      }
    }
    byte[] wrapped = root(jackson, true, true).bareWrite().apply(line);
    assertThatThrownBy(() -> plain(jackson).codec().read(wrapped, Line.class))
        .hasStackTraceContaining("root wrapping");
  }

  @Test
  void aDateKeepsItsTimeAndAnUnknownConstantIsNotNull() throws IOException {
    var days = new SimpleDateFormat("yyyy-MM-dd");
    for (Json json :
        List.of(
            of(
                new ObjectMapper()
                    .setDateFormat(days)
                    .enable(DeserializationFeature.READ_UNKNOWN_ENUM_VALUES_AS_NULL)),
            of(
                JsonMapper.builder()
                    .defaultDateFormat(days)
                    .enable(EnumFeature.READ_UNKNOWN_ENUM_VALUES_AS_NULL)))) {
      assertArrives(json, new Date(1_800_000_000_123L), new ParameterizedTypeReference<Date>() {});
      assertThatThrownBy(() -> json.read("'monday'", DayOfWeek.class))
          .hasMessageContaining("DayOfWeek");
    }
  }

  record Times(OffsetDateTime offset, ZonedDateTime zoned) {}

  @Test
  void timesKeepTheirZoneAndTheirUnit() throws IOException {
    var zoned = ZonedDateTime.parse("2027-03-01T08:00:00+01:00[Europe/Paris]");
    var times = new Times(zoned.toOffsetDateTime(), zoned);
    Json tokyo = of(JsonMapper.builder().defaultTimeZone(TimeZone.getTimeZone("Asia/Tokyo")));
    assertThat(tokyo.roundTrip(times, Times.class)).isEqualTo(times);
    assertThat(((Times) tokyo.bareRead().apply(tokyo.codec().write(times), Times.class)).zoned())
        .isEqualTo(zoned);

    Json millis =
        of(
            JsonMapper.builder()
                .enable(DateTimeFeature.WRITE_DATES_AS_TIMESTAMPS)
                .disable(DateTimeFeature.WRITE_DATE_TIMESTAMPS_AS_NANOSECONDS));
    assertThat(millis.roundTrip(zoned.toInstant(), Instant.class)).isEqualTo(zoned.toInstant());
  }
}
