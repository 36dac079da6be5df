// SPDX-License-Identifier: GPL-2.0

import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/*
 * H2 at work.
 *
 *   WARM ROUNDS  runs that many rounds, the later ones in a thread named "measured"
 *   serve        prints each round's answers in a line, until it is killed
 */
public class Queries {
	static final String[] ROUND = {
		"create table t(id int primary key, a varchar, b int)",
		"insert into t select x, concat('n', x * 7919), mod(x, 17) from system_range(1, 500)",
		"select b, count(*), max(lower(a)) from t group by b order by 2",
		"select sum(length(x.a)) from t x, t y where x.b = y.id and x.a like '%1%'",
		"drop table t",
	};

	static String round(Statement statement) throws SQLException {
		StringBuilder answers = new StringBuilder();

		for (String query : ROUND) {
			ResultSet rows = statement.execute(query) ? statement.getResultSet() : null;

			while (rows != null && rows.next())
				for (int i = 1; i <= rows.getMetaData().getColumnCount(); i++)
					answers.append(rows.getString(i)).append(' ');
		}
		return answers.toString();
	}

	static void run(Statement statement, String rounds) {
		try {
			for (int left = Integer.parseInt(rounds); left > 0; left--)
				round(statement);
		} catch (SQLException e) {
			e.printStackTrace();
			System.exit(1);
		}
	}

	public static void main(String[] args) throws SQLException {
		Statement statement = DriverManager.getConnection("jdbc:h2:mem:").createStatement();

		while (args[0].equals("serve"))
			System.out.println(round(statement));
		run(statement, args[0]);
		new Thread(() -> run(statement, args[1]), "measured").start();
	}
}
