/**
 * The ways in which due entries reach a thread that runs them: a pool of workers, a thread for
 * each, the application's executor, or a test's own thread. Times are in the engine's nanoseconds.
 */
@NullMarked
package io.timewheel.internal.dispatch;

import org.jspecify.annotations.NullMarked;
