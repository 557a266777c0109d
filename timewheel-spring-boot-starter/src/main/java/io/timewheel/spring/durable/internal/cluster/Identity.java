package io.timewheel.spring.durable.internal.cluster;

import io.timewheel.spring.durable.internal.model.HeartbeatRows;
import io.timewheel.spring.durable.internal.model.Holder;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Instant;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;

/** This application as the other instances know it. It outlives a stop and a start. */
public final class Identity {
  /** With the random part, an id fills the 36 characters of its column. */
  private static final int MAX_HOST_LENGTH = 27;

  private final String id = host() + "/" + UUID.randomUUID().toString().substring(0, 8);
  private final AtomicLong beats = new AtomicLong();
  private final AtomicLong claims = new AtomicLong();

  /** The host's name, for whoever is on call, and a random part that tells restarts apart. */
  public String id() {
    return id;
  }

  /** A claim with a number that this instance has not used. */
  public Holder nextClaim(Instant now) {
    return new Holder(id, claims.incrementAndGet(), now);
  }

  HeartbeatRows.Beat nextBeat() {
    return new HeartbeatRows.Beat(id, beats.incrementAndGet());
  }

  /** A long name loses its middle, since pods differ at the end and services at the start. */
  private static String host() {
    try {
      String host = InetAddress.getLocalHost().getHostName().replaceAll("[^\\w-].*", "");
      int half = MAX_HOST_LENGTH / 2;
      return host.length() <= MAX_HOST_LENGTH
          ? host
          : host.substring(0, half) + "~" + host.substring(host.length() - half);
    } catch (UnknownHostException unnamed) {
      return "unknown-host";
    }
  }
}
