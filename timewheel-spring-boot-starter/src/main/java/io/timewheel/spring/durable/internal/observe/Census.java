package io.timewheel.spring.durable.internal.observe;

import io.timewheel.spring.durable.internal.model.FigureRows;
import java.util.Map;

/** The figures that need a pass over a whole table, by name. */
record Census(
    Map<String, FigureRows.Stored> timers, Map<String, FigureRows.RunCounts> runsOfJobs) {}
