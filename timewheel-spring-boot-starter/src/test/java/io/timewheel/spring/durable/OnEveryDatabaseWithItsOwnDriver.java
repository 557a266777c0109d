package io.timewheel.spring.durable;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** For a slow test whose statements other tests send through MySQL's driver to MariaDB. */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@ParameterizedTest(name = "{0}")
@EnumSource(
    value = TestDatabase.class,
    names = "MARIADB_WITH_MYSQL_DRIVER",
    mode = EnumSource.Mode.EXCLUDE)
@interface OnEveryDatabaseWithItsOwnDriver {}
