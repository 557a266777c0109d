/**
 * The threads: who sleeps until when, who is woken, and who runs a due entry. {@link
 * io.timewheel.internal.worker.Engine} puts the parts together, and a {@link
 * io.timewheel.internal.worker.Dispatcher} decides where tasks run.
 */
@NullMarked
package io.timewheel.internal.worker;

import org.jspecify.annotations.NullMarked;
