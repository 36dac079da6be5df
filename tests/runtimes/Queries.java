// SPDX-License-Identifier: GPL-2.0

import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;

/* Queries WARM ROUNDS: H2 at work. The later rounds are in a thread named "measured". */
public class Queries {
	static final String[] ROUND = {
		"create table t(id int primary key, a varchar, b int)",
		"insert into t select x, concat('n', x * 7919), mod(x, 17) from system_range(1, 500)",
		"select b, count(*), max(lower(a)) from t group by b order by 2",
		"select sum(length(x.a)) from t x, t y where x.b = y.id and x.a like '%1%'",
		"drop table t",
	};

	static void run(Statement statement, String rounds) {
		try {
			for (int left = Integer.parseInt(rounds); left > 0; left--)
				for (String query : ROUND)
					statement.execute(query);
		} catch (SQLException e) {
			e.printStackTrace();
			System.exit(1);
		}
	}

	public static void main(String[] args) throws SQLException {
		Statement statement = DriverManager.getConnection("jdbc:h2:mem:").createStatement();

		run(statement, args[0]);
		new Thread(() -> run(statement, args[1]), "measured").start();
	}
}
