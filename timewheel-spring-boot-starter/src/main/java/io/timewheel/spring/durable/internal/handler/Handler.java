package io.timewheel.spring.durable.internal.handler;

import io.timewheel.spring.durable.DurableAttempt;
import io.timewheel.spring.durable.DurableHandler;
import io.timewheel.spring.durable.DurableScheduled;
import io.timewheel.spring.durable.DurableTimers;
import io.timewheel.spring.durable.ParkTimerException;
import io.timewheel.spring.durable.internal.model.Claim;
import java.io.IOException;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.GenericTypeResolver;
import org.springframework.core.KotlinDetector;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.scheduling.annotation.Async;
import org.springframework.util.Assert;

/** One {@link DurableHandler} or {@link DurableScheduled} method. */
public final class Handler {
  private static final Set<String> TRANSACTIONAL =
      Set.of(
          "org.springframework.transaction.annotation.Transactional",
          "jakarta.transaction.Transactional");

  /** Null for a {@link DurableHandler}. */
  public final @Nullable DeclaredSchedule schedule;

  private final HandlerBean owner;
  private final Method method;
  private final boolean takesAttempt;
  private final @Nullable Type payloadType;

  /** Until a call has committed apart from its timer, and that is logged. */
  private final AtomicBoolean promisesExactlyOnce;

  private volatile @Nullable Callee callee;

  private record Callee(Object instance, Method method) {}

  Handler(HandlerBean owner, Method method, @Nullable DeclaredSchedule schedule) {
    this.owner = owner;
    this.method = method;
    this.schedule = schedule;
    List<Class<?>> parameters = List.of(method.getParameterTypes());
    this.takesAttempt = parameters.contains(DurableAttempt.class);
    this.payloadType = payloadType(method, owner.type());
    this.promisesExactlyOnce =
        new AtomicBoolean(isTransactional(method) || isTransactional(owner.type()));
    // A method that returned before its work was done would complete the timer too soon.
    Assert.state(
        !isAsynchronous(method, owner.type()),
        () ->
            "A durable method must not be @Async, suspend, or return a future or a reactive type: "
                + this
                + ". Wait for the work inside the method, since its return completes the timer.");
    int others = parameters.size() - (takesAttempt ? 1 : 0);
    Assert.state(
        (!takesAttempt || parameters.indexOf(DurableAttempt.class) == others)
            && (schedule != null
                ? others == 0
                : (others == 1 || others == 2) && parameters.get(0) == String.class),
        () ->
            (schedule != null
                    ? "A @DurableScheduled method must take nothing or a DurableAttempt: "
                    : "A @DurableHandler method must take (String key) or (String key, T payload), optionally followed by a DurableAttempt: ")
                + this);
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
    Callee called = callee();
    boolean joined =
        MethodEnd.listenDuring(
            method,
            listener,
            () ->
                AopUtils.invokeJoinpointUsingReflection(
                    called.instance(), called.method(), arguments.toArray()));
    if (!joined && promisesExactlyOnce.getAndSet(false)) {
      LogFactory.getLog(DurableTimers.class)
          .warn(
              "The @Transactional method "
                  + this
                  + " runs at least once, not exactly once. Its timer is completed in its transaction only if that is a JDBC or JPA one on the"
                  + " timers' DataSource, its manager is a bean of this context, and the bean has an ordinary Spring proxy.");
    }
  }

  /** Throws if the bean is behind a proxy through which the method cannot be reached. */
  void checkCallable() {
    var unused = callee();
  }

  boolean isOnSameBeanAs(Handler other) {
    return owner.name().equals(other.owner.name());
  }

  /** Whether both come from one annotation, perhaps on two instances of a bean. */
  boolean isSameAs(Handler other) {
    return isOnSameBeanAs(other)
        && method.equals(other.method)
        && (schedule == null) == (other.schedule == null);
  }

  @Override
  public String toString() {
    return owner.describe(method);
  }

  private Callee callee() {
    Object instance = owner.outermost().get();
    Callee known = callee;
    if (known == null || known.instance() != instance) {
      // A post-processor sees a bean without its proxy if that was made for a circular reference.
      MethodEnd.addTo(instance, method);
      known = new Callee(instance, owner.invocable(method, instance));
      callee = known;
    }
    return known;
  }

  private static boolean isAsynchronous(Method method, Class<?> beanType) {
    Class<?> result = method.getReturnType();
    return AnnotatedElementUtils.hasAnnotation(method, Async.class)
        || AnnotatedElementUtils.hasAnnotation(beanType, Async.class)
        || KotlinDetector.isSuspendingFunction(method)
        || Stream.of(Future.class, CompletionStage.class, Flow.Publisher.class)
            .anyMatch(later -> later.isAssignableFrom(result))
        || (!result.isPrimitive()
            && ReactiveAdapterRegistry.getSharedInstance().getAdapter(result) != null);
  }

  private static boolean isTransactional(AnnotatedElement element) {
    MergedAnnotations annotations = MergedAnnotations.from(element, SearchStrategy.TYPE_HIERARCHY);
    return TRANSACTIONAL.stream().anyMatch(annotations::isPresent);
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
