package io.timewheel;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import java.time.Duration;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.L_Result;

/** Two threads at one key. An outcome that is not listed fails the test. */
public final class KeyRaces {
  private KeyRaces() {}

  /** A touched key expires at its new time, whether or not it just expired. */
  @JCStressTest
  @State
  @Outcome(
      id = {"expired5 size0", "expired1 expired6 size0"},
      expect = ACCEPTABLE)
  public static class TouchAgainstExpiry {
    private final Race race = new Race();
    private final KeyedTimers<Integer> keys = race.keys();

    public TouchAgainstExpiry() {
      keys.schedule(1, Duration.ofMillis(1));
    }

    @Actor
    public void driver() {
      race.expire();
    }

    @Actor
    public void touch() {
      race.start();
      keys.schedule(1, Duration.ofMillis(5));
    }

    @Arbiter
    public void check(L_Result result) {
      result.r1 = race.outcome() + " size" + keys.size();
    }
  }

  /** Whatever two threads do to a key, it ends up with one timer. */
  @JCStressTest
  @State
  @Outcome(
      id = {"expired3 size0", "expired5 size0"},
      expect = ACCEPTABLE)
  public static class KeyAgainstKey {
    private final Race race = new Race();
    private final KeyedTimers<Integer> keys = race.keys();

    @Actor
    public void arm() {
      race.start();
      keys.schedule(1, Duration.ofMillis(5));
    }

    @Actor
    public void cancelAndArm() {
      race.start();
      keys.cancel(1);
      keys.schedule(1, Duration.ofMillis(3));
    }

    @Arbiter
    public void check(L_Result result) {
      result.r1 = race.outcome() + " size" + keys.size();
    }
  }

  /** A key is postponed or expires, never both. */
  @JCStressTest
  @State
  @Outcome(
      id = {"expired1", "expired5 touched"},
      expect = ACCEPTABLE)
  public static class IfPresentAgainstExpiry {
    private final Race race = new Race();
    private final KeyedTimers<Integer> keys = race.keys();

    public IfPresentAgainstExpiry() {
      keys.schedule(1, Duration.ofMillis(1));
    }

    @Actor
    public void driver() {
      race.expire();
    }

    @Actor
    public void touch() {
      race.start();
      race.note(keys.scheduleIfPresent(1, Duration.ofMillis(5)), "touched");
    }

    @Arbiter
    public void check(L_Result result) {
      result.r1 = race.outcome();
    }
  }

  /** Exactly one of two is first, and its deadline holds. */
  @JCStressTest
  @State
  @Outcome(
      id = {"expired3 won3", "expired5 won5"},
      expect = ACCEPTABLE)
  public static class IfAbsentAgainstIfAbsent {
    private final Race race = new Race();
    private final KeyedTimers<Integer> keys = race.keys();

    @Actor
    public void three() {
      race.start();
      race.note(keys.scheduleIfAbsent(1, Duration.ofMillis(3)), "won3");
    }

    @Actor
    public void five() {
      race.start();
      race.note(keys.scheduleIfAbsent(1, Duration.ofMillis(5)), "won5");
    }

    @Arbiter
    public void check(L_Result result) {
      result.r1 = race.outcome();
    }
  }

  /** The old value is replaced or expires, never both, and the new one expires in its own time. */
  @JCStressTest
  @State
  @Outcome(
      id = {"new@5 replaced:old", "new@6 old@1 replaced:null"},
      expect = ACCEPTABLE)
  public static class PutAgainstExpiry {
    private final Race race = new Race();
    private final ExpiringMap<Integer, String> map = race.mapWithValue();

    @Actor
    public void driver() {
      race.expire();
    }

    @Actor
    public void put() {
      race.start();
      race.note(true, "replaced:" + map.put(1, "new", Duration.ofMillis(5)));
    }

    @Arbiter
    public void check(L_Result result) {
      result.r1 = race.outcome();
    }
  }

  /** A value is removed or expires, never both. */
  @JCStressTest
  @State
  @Outcome(
      id = {"removed:old", "old@1 removed:null"},
      expect = ACCEPTABLE)
  public static class RemoveAgainstExpiry {
    private final Race race = new Race();
    private final ExpiringMap<Integer, String> map = race.mapWithValue();

    @Actor
    public void driver() {
      race.expire();
    }

    @Actor
    public void remove() {
      race.start();
      race.note(true, "removed:" + map.remove(1));
    }

    @Arbiter
    public void check(L_Result result) {
      result.r1 = race.outcome();
    }
  }

  /** A key that one thread has seen to be absent is not revived by another that began earlier. */
  @JCStressTest
  @State
  @Outcome(
      id = {"old@1 read:null", "old@5 read:old touched"},
      expect = ACCEPTABLE)
  public static class ReadAgainstLateTouch {
    private final Race race = new Race();
    private final ExpiringMap<Integer, String> map = race.mapWithValue();

    @Actor
    public void read() {
      race.start();
      race.driver.stall(Race.TICK);
      race.note(true, "read:" + map.get(1));
    }

    @Actor
    public void touch() {
      race.start();
      race.note(map.touch(1, Duration.ofMillis(5)), "touched");
    }

    @Arbiter
    public void check(L_Result result) {
      result.r1 = race.outcome();
    }
  }

  /** The function sees the old value or the handler gets it, never both. */
  @JCStressTest
  @State
  @Outcome(
      id = {"old+@5", "null+@6 old@1"},
      expect = ACCEPTABLE)
  public static class ComputeAgainstExpiry {
    private final Race race = new Race();
    private final ExpiringMap<Integer, String> map = race.mapWithValue();

    @Actor
    public void driver() {
      race.expire();
    }

    @Actor
    public void compute() {
      race.start();
      map.compute(1, (key, value) -> value + "+", Duration.ofMillis(5));
    }

    @Arbiter
    public void check(L_Result result) {
      result.r1 = race.outcome();
    }
  }

  /** Each value leaves once. */
  @JCStressTest
  @State
  @Outcome(
      id = {"removed:new replaced:old", "new@5 removed:old replaced:null"},
      expect = ACCEPTABLE)
  public static class PutAgainstRemove {
    private final Race race = new Race();
    private final ExpiringMap<Integer, String> map = race.mapWithValue();

    @Actor
    public void put() {
      race.start();
      race.note(true, "replaced:" + map.put(1, "new", Duration.ofMillis(5)));
    }

    @Actor
    public void remove() {
      race.start();
      race.note(true, "removed:" + map.remove(1));
    }

    @Arbiter
    public void check(L_Result result) {
      result.r1 = race.outcome();
    }
  }
}
