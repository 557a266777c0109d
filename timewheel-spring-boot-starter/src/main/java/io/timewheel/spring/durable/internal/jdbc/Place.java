package io.timewheel.spring.durable.internal.jdbc;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** Where a connection looks for tables. A wrapper round the pool may be what sets that. */
record Place(@Nullable String catalog, @Nullable String schema) {
  static Place of(Connection connection) throws SQLException {
    return new Place(connection.getCatalog(), connection.getSchema());
  }

  /** Leaves alone a connection that is here already, since it may have a longer search path. */
  void enter(Connection connection) throws SQLException {
    if (!Objects.equals(catalog, connection.getCatalog())) {
      connection.setCatalog(catalog);
    }
    if (!Objects.equals(schema, connection.getSchema())) {
      connection.setSchema(schema);
    }
    Assert.state(equals(of(connection)), () -> "A connection beside the pool cannot reach " + this);
  }
}
