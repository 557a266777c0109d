/** Futures, series and keys: what an entry does when it is due. */
@NullMarked
package io.timewheel.internal.task;

import org.jspecify.annotations.NullMarked;
