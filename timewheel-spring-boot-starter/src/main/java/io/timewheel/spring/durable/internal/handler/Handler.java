package io.timewheel.spring.durable.internal.handler;

import io.timewheel.spring.durable.DurableAttempt;
import io.timewheel.spring.durable.DurableHandler;
import io.timewheel.spring.durable.DurableScheduled;
import io.timewheel.spring.durable.ParkTimerException;
import io.timewheel.spring.durable.internal.model.Claim;
import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.GenericTypeResolver;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Async;
import org.springframework.util.Assert;

/** One {@link DurableHandler} or {@link DurableScheduled} method. */
public final class Handler {
  final Method method;

  /** Null for a {@link DurableHandler}. */
  public final @Nullable DeclaredSchedule schedule;

  private final Owner owner;
  private final boolean takesAttempt;
  private final @Nullable Type payloadType;

  /**
   * The bean that has the method.
   *
   * @param name tells the same method on two beans apart
   * @param bean gives the bean's outermost proxy, so that {@code @Transactional} applies
   */
  record Owner(String name, Supplier<Object> bean, Class<?> type) {}

  Handler(Owner owner, Method method, @Nullable DeclaredSchedule schedule) {
    this.owner = owner;
    this.method = method;
    this.schedule = schedule;
    List<Class<?>> parameters = List.of(method.getParameterTypes());
    this.takesAttempt = parameters.contains(DurableAttempt.class);
    this.payloadType = payloadType(method, owner.type());
    int others = parameters.size() - (takesAttempt ? 1 : 0);
    boolean fits =
        (!takesAttempt || parameters.indexOf(DurableAttempt.class) == others)
            && (schedule != null
                ? others == 0
                : (others == 1 || others == 2) && parameters.get(0) == String.class);
    // A method that returned before its work was done would complete the timer too soon.
    Assert.state(
        fits
            && method.getReturnType() == void.class
            && !AnnotatedElementUtils.hasAnnotation(method, Async.class)
            && !AnnotatedElementUtils.hasAnnotation(owner.type(), Async.class),
        () ->
            (schedule != null
                    ? "A @DurableScheduled method must return void, take nothing or a DurableAttempt,"
                    : "A @DurableHandler method must return void, take (String key) or (String key, T payload), optionally followed by a DurableAttempt,")
                + " and not be @Async: "
                + method);
  }

  /** Null if the method takes no payload. */
  static @Nullable Type payloadType(Method method, Class<?> beanType) {
    return method.getParameterCount() < 2 || method.getParameterTypes()[1] == DurableAttempt.class
        ? null
        : GenericTypeResolver.resolveType(method.getGenericParameterTypes()[1], beanType);
  }

  /** Calls the method. The listener hears of its end while any transaction of its own is open. */
  public void call(
      Claim claim, DurableAttempt attempt, PayloadCodec codec, MethodEnd.Listener listener)
      throws Throwable {
    String key = claim.id().key();
    boolean declared = key.equals(DurableScheduled.KEY);
    if (schedule != null && !declared) {
      throw new ParkTimerException(
          "Its name belongs to a @DurableScheduled method, which has only the key DurableScheduled.KEY");
    }
    // Not parked, since during a deploy another instance may have the method.
    Assert.state(
        schedule != null || !declared,
        "It is the schedule of a @DurableScheduled method, but its name now belongs to a @DurableHandler. Cancel it if the method is gone");
    List<@Nullable Object> arguments = new ArrayList<>();
    if (schedule == null) {
      arguments.add(key);
    }
    if (payloadType != null) {
      arguments.add(read(claim.payload(), payloadType, codec));
    }
    if (takesAttempt) {
      arguments.add(attempt);
    }
    Object target = owner.bean().get();
    Method invocable = AopUtils.selectInvocableMethod(method, target.getClass());
    MethodEnd.listenDuring(
        method,
        listener,
        () -> AopUtils.invokeJoinpointUsingReflection(target, invocable, arguments.toArray()));
  }

  /** Throws if the bean is behind a proxy that does not have the method. */
  void checkCallable() {
    AopUtils.selectInvocableMethod(method, owner.bean().get().getClass());
  }

  boolean isSameAs(Handler other) {
    return owner.name().equals(other.owner.name()) && method.equals(other.method);
  }

  /** Jackson's messages quote the payload, so only the class of its exception is passed on. */
  private static @Nullable Object read(byte[] payload, Type type, PayloadCodec codec) {
    try {
      return codec.read(payload, type);
    } catch (IOException | RuntimeException unreadable) {
      String cause =
          NestedExceptionUtils.getMostSpecificCause(unreadable)
                  instanceof StoredNames.MismatchException mismatch
              ? mismatch.getMessage()
              : unreadable.getClass().getName();
      var failure =
          new IllegalArgumentException(
              "The payload cannot be read as " + type.getTypeName() + ": " + cause);
      failure.setStackTrace(unreadable.getStackTrace());
      throw failure;
    }
  }
}
