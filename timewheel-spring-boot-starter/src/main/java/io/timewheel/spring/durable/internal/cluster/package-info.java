/** What instances do for each other: heartbeats, take-over, and the upkeep of shared rows. */
@NullMarked
package io.timewheel.spring.durable.internal.cluster;

import org.jspecify.annotations.NullMarked;
